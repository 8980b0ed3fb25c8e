// The residuals of a ridge vector autoregression.
#include <algorithm>
#include <cmath>

#include "methods/series/residual_score.hpp"
#include "methods/table/quadratic.hpp"

namespace andon::methods::var {
namespace {

constexpr Param<int> kLags{"lags", 0, 0, 256, "Earlier rows that predict the next; 0 chooses by the history's size."};

class VarScorer final : public Scorer {
 public:
  VarScorer(LinearMap residuals, ResidualScore judge)
      : residuals_(std::move(residuals)),
        judge_(std::move(judge)),
        lags_(residuals_.inputs() / residuals_.outputs() - 1) {}

  void save(Writer& out) const override {
    out.count("lags", lags_);
    residuals_.save(out.child("residuals"));
    judge_.save(out);
  }

 private:
  std::size_t state_size() const override { return judge_.state_size(lags_); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, lags_, state);
    return judge_(rows, residuals_.apply(history.view().windows(lags_ + 1), ctx), lags_, state, ctx);
  }

  LinearMap residuals_;  // from a window of lags + 1 rows
  ResidualScore judge_;
  std::size_t lags_;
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

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const std::size_t cols = training.rows.cols();
  const std::size_t lags = lags_for({static_cast<double>(training.history_rows()), static_cast<double>(cols)}, params);
  require_at_most(kLags, lags, training.rows.rows() / training.starts.size() / 2, "the healthy history");

  Scatter scatter((lags + 1) * cols);
  for (const MatrixView stretch : training.stretches()) scatter.add(stretch.windows(lags + 1));
  const Dense covariance = scatter.covariance();
  const std::vector<double> mean = scatter.mean();
  const Dense weights = residual_weights(covariance, cols, scatter.count() + training.withheld);

  std::vector<float> deviations(cols);
  for (std::size_t j = 0; j < cols; ++j) {
    deviations[j] = static_cast<float>(std::max(1.0, std::sqrt(covariance(j, j) + mean[j] * mean[j])));
  }
  return std::make_shared<VarScorer>(
      LinearMap(weights, mean),
      ResidualScore(product(product(weights, covariance), weights.transposed()), std::move(deviations), params));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const std::size_t window = (in.count("lags", kLags.most) + 1) * inputs;
  return std::make_shared<VarScorer>(LinearMap::load(in.child("residuals"), window, inputs),
                                     ResidualScore(in, params, inputs));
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

}  // namespace andon::methods::var
