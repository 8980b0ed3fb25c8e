#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/column_moments.hpp"
#include "numeric/columnwise.hpp"

namespace andon::methods::window_stats {
namespace {

constexpr Param<int> kWindow{"window", 16, 2, 4096, "Rows in the trailing window."};
constexpr std::size_t kStatistics = 3;  // the reading, then the window's mean and deviation, each for every column
constexpr double kLeastSpread = 0.05;

class WindowStats final : public Transform {
 public:
  WindowStats(std::size_t window, std::vector<float> centres, std::vector<float> factors)
      : window_(window), centres_(std::move(centres)), factors_(std::move(factors)) {}

  std::size_t outputs() const override { return centres_.size(); }

  void save(Writer& out) const override {
    out.array("centres", centres_);
    out.array("factors", factors_);
  }

  Matrix blame_inputs(MatrixView inputs, Matrix blame) const override {
    Matrix merged(inputs.rows, inputs.cols);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      for (std::size_t first = 0; first < outputs(); first += inputs.cols) {
#pragma omp simd
        for (std::size_t j = 0; j < inputs.cols; ++j) merged(i, j) += blame(i, first + j);
      }
    }
    return merged;
  }

 private:
  std::size_t state_size() const override { return (window_ - 1) * outputs() / kStatistics; }

  Matrix apply(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, window_ - 1, state);
    Matrix result(rows.rows, outputs());
    parallel_blocks(ctx, rows.rows, 512, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const std::size_t filled = std::min(window_, state.seen + i + 1);
        describe(history.view().slice(i + window_ - filled, i + window_), result.row(i));
      }
    });
    return result;
  }

  // The statistics of a window that is not yet full are shrunk towards their healthy centre.
  void describe(MatrixView window, std::span<float> out) const {
    const std::size_t cols = window.cols;
    const auto count = static_cast<float>(window.rows);
    const float* latest = window.row(window.rows - 1).data();
    float* sums = out.data() + cols;
    float* squares = sums + cols;
    kernels::sum_offsets(window, latest, sums, squares);
#pragma omp simd
    for (std::size_t j = 0; j < cols; ++j) {
      const float shift = sums[j] / count;
      out[j] = latest[j];
      const float variance = squares[j] / count - shift * shift;
      squares[j] = std::sqrt((variance + std::abs(variance)) / 2);
      sums[j] = latest[j] + shift;
    }
    const float trust = count / static_cast<float>(window_);
#pragma omp simd
    for (std::size_t k = 0; k < out.size(); ++k) out[k] = (out[k] - centres_[k]) * factors_[k];
    for (std::size_t k = cols; k < out.size() && trust < 1; ++k) out[k] *= trust;
  }

  std::size_t window_;
  std::vector<float> centres_;
  std::vector<float> factors_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  require_at_most(kWindow, params[kWindow], std::max<std::size_t>(2, training.rows.rows() / 4), "the healthy history");
  std::vector<float> centres(kStatistics * training.rows.cols());
  std::vector<float> factors(centres.size(), 1);
  const Training raw = WindowStats(params[kWindow], centres, factors)(training, ctx);
  const std::vector<Moments> columns = column_moments(raw.rows, ctx);
  for (std::size_t k = training.rows.cols(); k < centres.size(); ++k) {
    const auto [mean, deviation] = columns[k];
    centres[k] = static_cast<float>(mean);
    factors[k] = deviation > 0 ? static_cast<float>(1 / std::max(deviation, kLeastSpread)) : 1;
  }
  return std::make_shared<WindowStats>(params[kWindow], std::move(centres), std::move(factors));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<WindowStats>(params[kWindow], in.array<float>("centres", kStatistics * inputs),
                                       in.array<float>("factors", kStatistics * inputs));
}

Cost cost(Shape shape, const Params& params) {
  const double per_row = shape.cols * (0.5 * params[kWindow] + 10);
  return {.fit = shape.rows * per_row, .per_row = per_row, .widening = kStatistics};
}

}  // namespace

Method window_stats() {
  return {.name = "window_stats",
          .role = Role::features,
          .summary = "Adds each sensor's trailing mean and deviation, which show shifts, roughness and sticking.",
          .series_only = true,
          .params = {kWindow},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::window_stats
