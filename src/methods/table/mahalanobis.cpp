#include "methods/table/quadratic.hpp"

namespace andon::methods::mahalanobis {
namespace {

constexpr Param<double> kRidge{"ridge", 0.01, 1e-6, 100, "Added to each variance; raise it for few rows."};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  require_covariance_fits(training.rows.cols());
  const Scatter scatter = scatter_of(training.rows, ctx);
  return quadratic_scorer(inverse(regularised(scatter.covariance(), params[kRidge])), scatter.mean());
}

}  // namespace

Method mahalanobis() {
  return {.name = "mahalanobis",
          .aliases = {"hotelling", "empiricalcovariance"},
          .summary = "Distance from the healthy mean, allowing for correlation; assumes one operating mode.",
          .pairing = {.linear = true, .relational = true},
          .params = {kRidge},
          .cost = precision_cost,
          .fit = fit,
          .load = load_quadratic};
}

}  // namespace andon::methods::mahalanobis
