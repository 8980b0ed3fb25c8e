#include "methods/series/residual_score.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr float kAverageRate = 0.1F;
constexpr float kAverageCap = 4;    // deviations carried forward, so that the score falls soon after a fault
constexpr double kShrinkage = 0.1;  // of the residuals' correlations
constexpr double kLeastDeviation = 0.02;

/// No sensor is trusted to be more predictable than the median one: the smoothest would otherwise raise every alarm.
Dense floored(Dense covariance) {
  std::vector<double> deviations;
  for (std::size_t j = 0; j < covariance.rows; ++j) {
    if (covariance(j, j) > 1e-12) deviations.push_back(std::sqrt(covariance(j, j)));
  }
  const double least = kLeastDeviation + (deviations.empty() ? 0 : quantile(deviations, 0.5));
  for (std::size_t j = 0; j < covariance.rows; ++j) {
    const double variance = covariance(j, j) > 1e-12 ? std::max(covariance(j, j), least * least) : 1;
    for (std::size_t k = 0; k < covariance.cols; ++k) covariance(j, k) *= 1 - kShrinkage;
    covariance(j, j) = variance;
  }
  return covariance;
}

float persistence_of(const Params& params) {
  return static_cast<float>(params[kPersistence]) * (2 - kAverageRate) / kAverageRate;
}

}  // namespace

ResidualScore::ResidualScore(Dense covariance, std::vector<float> deviations, const Params& params)
    : precision_(inverse(floored(std::move(covariance))), std::vector<double>(deviations.size())),
      deviations_(std::move(deviations)),
      persistence_(persistence_of(params)) {}

ResidualScore::ResidualScore(const Reader& in, const Params& params, std::size_t inputs)
    : precision_(LinearMap::load(in.child("precision"), inputs, inputs)),
      deviations_(in.array<float>("deviations", inputs)),
      persistence_(persistence_of(params)) {}

void ResidualScore::save(Writer& out) const {
  precision_.save(out.child("precision"));
  out.array("deviations", deviations_);
}

Evidence ResidualScore::operator()(MatrixView rows, const Matrix& residuals, std::size_t lags, State& state,
                                   const Context& ctx) const {
  const Matrix gradients = precision_.apply(residuals, ctx);
  float* mean_residual = &state.values[lags * rows.cols];
  float* mean_gradient = mean_residual + rows.cols;
  // Noise alone adds to the mean of a great many sensors.
  const float cap = std::sqrt(kAverageCap * kAverageCap + kAverageRate * static_cast<float>(rows.cols));

  Evidence evidence(rows.rows, rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    float latest = 0;
    float lasting = 0;
    for (std::size_t j = 0; j < rows.cols; ++j) {
      if (state.seen + i < lags) {  // nothing to predict from yet, so the level is judged
        const float level = rows(i, j) / deviations_[j];
        latest += evidence.blame(i, j) = level * level;
        continue;
      }
      const float gradient = gradients(i, j);
      mean_residual[j] += kAverageRate * (residuals(i, j) - mean_residual[j]);
      mean_gradient[j] += kAverageRate * (gradient - mean_gradient[j]);
      latest += residuals(i, j) * gradient;
      lasting += mean_residual[j] * mean_gradient[j];
      evidence.blame(i, j) =
          (gradient * gradient + persistence_ * mean_gradient[j] * mean_gradient[j]) / precision_.weights()(j, j);
    }
    evidence.score[i] = std::sqrt(std::max(latest + persistence_ * lasting, 0.0F));
    if (lasting > cap * cap) {
      for (float& mean : std::span(mean_residual, 2 * rows.cols)) mean *= cap / std::sqrt(lasting);
    }
  }
  return evidence;
}

}  // namespace andon::methods
