// Residuals of a ridge vector autoregression, whitened. Their signed moving average is scored as well, because a small
// lasting shift leaves each residual small but all on one side.
#include <algorithm>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/linear_map.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kLags{"lags", 0, 0, 256, "Earlier rows that predict the next; 0 chooses by the history's size."};
constexpr Param<double> kPersistence{"persistence", 0.25, 0, 10, "Weight of the residuals' signed moving average."};
constexpr float kAverageRate = 0.1F;
constexpr float kAverageCap = 4;    // deviations carried forward, so that the score falls soon after a fault
constexpr double kShrinkage = 0.1;  // of the residuals' correlations
constexpr double kLeastDeviation = 0.02;

class VarScorer final : public Scorer {
 public:
  VarScorer(LinearMap residuals, LinearMap precision, std::vector<float> deviations, const Params& params)
      : residuals_(std::move(residuals)),
        precision_(std::move(precision)),
        deviations_(std::move(deviations)),
        lags_(residuals_.inputs() / residuals_.outputs() - 1),
        persistence_(static_cast<float>(params[kPersistence]) * (2 - kAverageRate) / kAverageRate) {}

  void save(Writer& out) const override {
    out.count("lags", lags_);
    residuals_.save(out.child("residuals"));
    precision_.save(out.child("precision"));
    out.array("deviations", deviations_);
  }

 private:
  std::size_t state_size() const override { return (lags_ + 2) * deviations_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, lags_, state);
    const Matrix residuals = residuals_.apply(history.view().windows(lags_ + 1), ctx);
    const Matrix gradients = precision_.apply(residuals, ctx);
    float* mean_residual = &state.values[lags_ * rows.cols];
    float* mean_gradient = mean_residual + rows.cols;
    // Noise alone adds to the mean of a great many sensors.
    const float cap = std::sqrt(kAverageCap * kAverageCap + kAverageRate * static_cast<float>(rows.cols));

    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float latest = 0;
      float lasting = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        if (state.seen + i < lags_) {  // nothing to predict from yet, so the level is judged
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

  LinearMap residuals_;  // from a window of lags + 1 rows
  LinearMap precision_;
  std::vector<float> deviations_;  // of the levels, about zero
  std::size_t lags_;
  float persistence_;
};

std::size_t lags_for(Shape shape, const Params& params) {
  if (params[kLags] > 0) return params[kLags];
  return static_cast<std::size_t>(std::clamp(shape.rows / (10 * shape.cols), 1.0, shape.cols < 10 ? 8.0 : 3.0));
}

/// The map from a window to its last row's residual: the negated coefficients, then the identity.
Dense residual_weights(const Dense& covariance, std::size_t cols, std::size_t windows) {
  const std::size_t past = covariance.rows - cols;
  const double ridge = (cols > 1 ? 0.01 : 1e-5) + 0.1 * static_cast<double>(past) / static_cast<double>(windows);
  const Dense coefficients =
      product(covariance.block(past, 0, cols, past), inverse(regularised(covariance.block(0, 0, past, past), ridge)));
  Dense weights(cols, covariance.rows);
  for (std::size_t j = 0; j < cols; ++j) {
    for (std::size_t k = 0; k < past; ++k) weights(j, k) = -coefficients(j, k);
    weights(j, past + j) = 1;
  }
  return weights;
}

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

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const std::size_t cols = training.rows.cols();
  const std::size_t lags = lags_for({static_cast<double>(training.history_rows()), static_cast<double>(cols)}, params);
  require_at_most(kLags, lags, training.rows.rows() / training.starts.size() / 2, "the healthy history");

  Scatter scatter((lags + 1) * cols);
  for (const MatrixView stretch : training.stretches()) scatter.add(stretch.windows(lags + 1));
  const Dense covariance = scatter.covariance();
  const std::vector<double> mean = scatter.mean();
  const Dense weights = residual_weights(covariance, cols, scatter.count() + training.withheld);
  const Dense precision = inverse(floored(product(product(weights, covariance), weights.transposed())));

  std::vector<float> deviations(cols);
  for (std::size_t j = 0; j < cols; ++j) {
    deviations[j] = static_cast<float>(std::max(1.0, std::sqrt(covariance(j, j) + mean[j] * mean[j])));
  }
  return std::make_shared<VarScorer>(LinearMap(weights, mean), LinearMap(precision, std::vector<double>(cols)),
                                     std::move(deviations), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const std::size_t window = (in.count("lags", kLags.most) + 1) * inputs;
  return std::make_shared<VarScorer>(LinearMap::load(in.child("residuals"), window, inputs),
                                     LinearMap::load(in.child("precision"), inputs, inputs),
                                     in.array<float>("deviations", inputs), params);
}

Cost cost(Shape shape, const Params& params) {
  const double window = static_cast<double>(lags_for(shape, params) + 1) * shape.cols;
  return {.fit = precision_cost({shape.rows, window}, params).fit,
          .per_row = (Cost::kKernel * (window + shape.cols) + 5) * shape.cols};
}

}  // namespace

Method var() {
  return {.name = "var",
          .aliases = {"autoregression", "ar"},
          .summary = "Predicts each row from the last few; finds jumps, shifts and changed dynamics.",
          .series_only = true,
          .pairing = {.linear = true},
          .params = {kLags, kPersistence},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
