// Predicts each column from the others by ridge regression (Hawkins, 1991). One inverse gives every regression: the
// residual of column j is row j of the precision matrix over its diagonal entry.
#include <algorithm>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/linear_map.hpp"

namespace andon::methods {
namespace {

constexpr Param<double> kRidge{"ridge", 0.002, 1e-6, 100,
                               "Least penalty on the weights; few rows per column add to it."};
constexpr double kRidgePerColumnPerRow = 0.3;

class ResidualScorer final : public Scorer {
 public:
  explicit ResidualScorer(LinearMap residuals) : residuals_(std::move(residuals)) {}
  void save(Writer& out) const override { residuals_.save(out.child("residuals")); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, 0);
    evidence.blame = residuals_.apply(rows, ctx);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float sum = 0;
      for (float& residual : evidence.blame.row(i)) sum += residual *= residual;
      evidence.score[i] = std::sqrt(sum);
    }
    return evidence;
  }

  LinearMap residuals_;  // standardised
};

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const Scatter scatter = scatter_of(training.rows);
  const std::size_t cols = training.rows.cols();
  const double ridge =
      params[kRidge] + kRidgePerColumnPerRow * static_cast<double>(cols) / static_cast<double>(training.rows.rows());
  Dense weights = inverse(regularised(scatter.covariance(), ridge));
  for (std::size_t j = 0; j < cols; ++j) {
    const double factor = 1 / std::sqrt(weights(j, j));
    for (std::size_t k = 0; k < cols; ++k) weights(j, k) *= factor;
  }
  return std::make_shared<ResidualScorer>(LinearMap(weights, scatter.mean()));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<ResidualScorer>(LinearMap::load(in.child("residuals"), inputs, inputs));
}

}  // namespace

Method cross_prediction() {
  return {.name = "cross_prediction",
          .summary = "Predicts each column from the others; finds a value that is plausible alone but not here.",
          .pairing = {.linear = true},
          .params = {kRidge},
          .cost = precision_cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
