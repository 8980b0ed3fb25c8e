// Decomposition with large working sets (Joachims, 1999): each round solves for the rows that are furthest from
// optimal, and then updates every gradient by one matrix product. No row of the kernel is cached.
#include "numeric/one_class.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numeric/gaussian_sum.hpp"

namespace andon {
namespace {

constexpr std::size_t kWorkingRows = 256;
constexpr std::size_t kPilotRows = 512;
constexpr double kTolerance = 1e-4;  // of the gradient at the margin
constexpr std::size_t kMostSweeps = 40;
constexpr double kLeastCurvature = 1e-6;  // between duplicates there is none

/// Sequential minimal optimisation, with the second-order choice of pairs (Fan, Chen and Lin, 2005).
void optimise_pairs(const Matrix& kernel, std::span<double> weights, std::span<double> gradient, double tolerance) {
  const std::size_t count = weights.size();
  for (std::size_t step = 0; step < 4 * count; ++step) {
    std::size_t rising = 0;
    double least = INFINITY;
    for (std::size_t i = 0; i < count; ++i) {
      const double value = weights[i] < 1 ? gradient[i] : INFINITY;
      rising = value < least ? i : rising;
      least = std::min(least, value);
    }
    const auto curvature = [&](std::size_t j) { return std::max(kLeastCurvature, 2.0 - 2.0 * kernel(rising, j)); };
    std::size_t falling = 0;
    double best = 0;
    for (std::size_t j = 0; j < count; ++j) {
      const double gap = gradient[j] - least;
      const double gain = weights[j] > 0 && gap > tolerance ? gap * gap / curvature(j) : 0;
      falling = gain > best ? j : falling;
      best = std::max(best, gain);
    }
    if (best == 0) return;
    const double room = 1 - weights[rising];
    const double move = std::min({(gradient[falling] - least) / curvature(falling), room, weights[falling]});
    weights[rising] = move == room ? 1 : weights[rising] + move;
    weights[falling] -= move;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) gradient[i] += move * (kernel(rising, i) - kernel(falling, i));
  }
}

class Solver {
 public:
  Solver(MatrixView rows, double gamma, const Context& ctx)
      : rows_(rows), gamma_(gamma), ctx_(ctx), all_(rows.rows), weights_(rows.rows), gradient_(rows.rows) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  /// The weight ends up on the rows in sparse surroundings, so it starts there.
  void start(double total) {
    const std::size_t pilot = std::min(kPilotRows, rows_.rows);
    const auto density =
        GaussianSum(rows_.slice(0, pilot), std::vector<float>(pilot, 1), gamma_).logarithms(rows_, ctx_);
    std::vector<std::size_t> order = all_;
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return density[i].value; });
    for (const std::size_t i : order) total -= weights_[i] = std::min(total, 1.0);
    add_to_gradient(all_, weights_);
  }

  /// False once no weight needs to move.
  bool improve() {
    std::vector<std::size_t> rising;
    std::vector<std::size_t> falling;
    for (const std::size_t i : all_) {
      if (weights_[i] < 1) rising.push_back(i);
      if (weights_[i] > 0) falling.push_back(i);
    }
    if (rising.empty()) return false;
    keep_first(rising, 1);
    keep_first(falling, -1);
    const double tolerance = kTolerance * gradient_[falling[0]];
    const double violation = gradient_[falling[0]] - gradient_[rising[0]];
    if (violation <= tolerance) return false;

    std::vector<std::size_t> working = std::move(rising);
    working.insert(working.end(), falling.begin(), falling.end());
    std::ranges::sort(working);
    working.erase(std::unique(working.begin(), working.end()), working.end());
    solve_among(working, std::max(tolerance / 2, violation / 10));
    return true;
  }

  std::vector<float> weights() const { return {weights_.begin(), weights_.end()}; }

 private:
  /// Half a working set, in the order of sign * gradient.
  void keep_first(std::vector<std::size_t>& candidates, double sign) const {
    const auto count = static_cast<std::ptrdiff_t>(std::min(candidates.size(), kWorkingRows / 2));
    std::ranges::partial_sort(candidates, candidates.begin() + count, {},
                              [&](std::size_t i) { return std::pair(sign * gradient_[i], i); });
    candidates.resize(count);
  }

  void solve_among(std::span<const std::size_t> working, double tolerance) {
    std::vector<double> weights;
    std::vector<double> gradient;
    for (const std::size_t i : working) {
      weights.push_back(weights_[i]);
      gradient.push_back(gradient_[i]);
    }
    const Matrix points = select_rows(rows_, working);
    const Matrix kernel = GaussianSum(points, std::vector<float>(points.rows(), 1), gamma_).terms(points);
    optimise_pairs(kernel, weights, gradient, tolerance);
    for (std::size_t w = 0; w < working.size(); ++w) weights[w] -= std::exchange(weights_[working[w]], weights[w]);
    add_to_gradient(working, weights);
  }

  void add_to_gradient(std::span<const std::size_t> moved, std::span<const double> changes) {
    for (const double sign : {1.0, -1.0}) {
      std::vector<std::size_t> indices;
      std::vector<float> sizes;
      for (std::size_t m = 0; m < moved.size(); ++m) {
        const auto size = static_cast<float>(sign * changes[m]);
        if (size <= 0) continue;
        indices.push_back(moved[m]);
        sizes.push_back(size);
      }
      if (indices.empty()) continue;
      const auto sums = GaussianSum(select_rows(rows_, indices), sizes, gamma_).logarithms(rows_, ctx_);
      parallel_blocks(ctx_, sums.size(), 2048, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) gradient_[i] += sign * std::exp(sums[i].value);
      });
    }
  }

  MatrixView rows_;
  double gamma_;
  const Context& ctx_;
  std::vector<std::size_t> all_;
  std::vector<double> weights_;
  std::vector<double> gradient_;  // K w
};

}  // namespace

std::vector<float> one_class_weights(MatrixView rows, double nu, double gamma, const Context& ctx) {
  Solver solver(rows, gamma, ctx);
  solver.start(nu * static_cast<double>(rows.rows));
  for (std::size_t rounds = kMostSweeps * (1 + rows.rows / kWorkingRows); solver.improve(); --rounds) {
    if (rounds > 0) continue;
    ctx.warn("The one-class SVM stopped before it converged, so its boundary is approximate.");
    break;
  }
  return solver.weights();
}

}  // namespace andon
