#include "tasks/predict/causes.hpp"

#include <algorithm>
#include <numeric>

#include "methods/prepare/imputer.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostSuspects = 16;
constexpr std::uint64_t kCausesStream = 1102;

double total_error(const Blend& blend, MatrixView rows, std::span<const float> answers, const Context& ctx) {
  const Matrix estimates = blend(rows, ctx);
  double sum = 0;
  for (std::size_t i = 0; i < rows.rows; ++i) sum += squared_error(estimates.row(i), answers[i]);
  return sum;
}

}  // namespace

std::vector<double> importance_by_shuffling(std::span<const HeldOut> folds, std::span<const std::size_t> candidates,
                                            const Context& ctx) {
  Matrix donors;
  double usual = 0;
  for (const auto& [blend, examples] : folds) {
    donors.append(examples.rows);
    usual += total_error(*blend, examples.rows, examples.answers, ctx);
  }
  std::vector<double> importance(donors.cols());
  parallel_each(ctx, candidates.size(), [&](std::size_t c) {
    const std::size_t input = candidates[c];
    const std::vector<std::size_t> order = Random(ctx.seed, kCausesStream + input).sample(donors.rows(), donors.rows());
    std::size_t next = 0;
    double error = 0;
    for (const auto& [blend, examples] : folds) {
      Matrix shuffled = examples.rows;
      for (std::size_t i = 0; i < shuffled.rows(); ++i) shuffled(i, input) = donors(order[next++], input);
      error += total_error(*blend, shuffled, examples.answers, ctx);
    }
    importance[input] = std::max(error - usual, 0.0);
  });
  const double total = std::accumulate(importance.begin(), importance.end(), 0.0);
  for (double& share : importance) share = total > 0 ? share / total : 0;
  return importance;
}

CauseFinder::CauseFinder(const Training& healthy, std::span<const double> importance) : inputs_(importance.size()) {
  std::iota(inputs_.begin(), inputs_.end(), 0);
  std::ranges::stable_sort(inputs_, std::greater{}, [&](std::uint32_t input) { return importance[input]; });
  inputs_.resize(std::min(inputs_.size(), kMostSuspects));
  std::vector<float> typical(healthy.rows.cols());
  for (std::size_t j = 0; j < typical.size(); ++j) typical[j] = methods::typical_value(healthy, j);
  for (const std::uint32_t input : inputs_) {
    const double spread = moments(column_of(healthy.rows, input)).deviation;
    typical_.push_back(typical[input]);
    weights_.push_back(static_cast<float>(std::sqrt(importance[input]) / (spread > 1e-30 ? spread : 1)));
  }
}

std::vector<std::uint32_t> CauseFinder::blame(const Blend& blend, MatrixView rows,
                                              std::span<const std::size_t> suspicious, const Context& ctx) const {
  std::vector<std::uint32_t> causes(rows.rows, inputs_[0]);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    float furthest = 0;
    for (std::size_t s = 0; s < inputs_.size(); ++s) {
      const float distance = weights_[s] * std::abs(rows(i, inputs_[s]) - typical_[s]);
      if (distance > furthest) std::tie(furthest, causes[i]) = std::pair(distance, inputs_[s]);
    }
  }
  if (suspicious.empty()) return causes;

  std::vector<Matrix> estimates(inputs_.size());
  parallel_each(ctx, inputs_.size(), [&](std::size_t s) {
    Matrix mended = select_rows(rows, suspicious);
    for (std::size_t i = 0; i < mended.rows(); ++i) mended(i, inputs_[s]) = typical_[s];
    estimates[s] = blend(mended, ctx);
  });
  for (std::size_t i = 0; i < suspicious.size(); ++i) {
    const auto best = std::ranges::min_element(estimates, {}, [&](const Matrix& own) { return log_odds(own.row(i)); });
    causes[suspicious[i]] = inputs_[best - estimates.begin()];
  }
  return causes;
}

void CauseFinder::save(Writer out) const {
  out.array("inputs", inputs_);
  out.array("typical", typical_);
  out.array("weights", weights_);
}

CauseFinder::CauseFinder(const Reader& in, std::size_t inputs)
    : inputs_(in.array<std::uint32_t>("inputs")),
      typical_(in.array<float>("typical", inputs_.size())),
      weights_(in.array<float>("weights", inputs_.size())) {
  Reader::require(!inputs_.empty() && inputs_.size() <= inputs && std::ranges::max(inputs_) < inputs, "inputs");
  require_finite(typical_, "typical");
}

}  // namespace andon
