// Hotelling's T-squared inside the principal subspace plus the squared prediction error (SPE) outside it, each over its
// healthy mean. This is the combined index of Yue and Qin (2001), with means in place of control limits.
#include "methods/subspace.hpp"
#include "methods/table/quadratic.hpp"

namespace andon::methods::pca {
namespace {

constexpr Param<double> kVariance{"variance", 0.9, 0.01, 1, "Share of the variance inside the principal subspace."};
constexpr double kLeastVariance = 0.01;

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  require_covariance_fits(training.rows.cols());
  const Subspace subspace(training.rows, params[kVariance], ctx);
  const auto& [variances, axes] = subspace.spectrum;
  double outside = 0;
  for (std::size_t k = subspace.kept; k < variances.size(); ++k) outside += variances[k];

  Dense weighted = axes;
  for (std::size_t k = 0; k < axes.cols; ++k) {
    const double mean = k < subspace.kept ? variances[k] * static_cast<double>(subspace.kept) : outside;
    for (std::size_t j = 0; j < axes.rows; ++j) weighted(j, k) /= std::max(mean, kLeastVariance);
  }
  return quadratic_scorer(product(weighted, axes.transposed()), subspace.mean);
}

}  // namespace

Method pca() {
  return {.name = "pca",
          .aliases = {"t2_spe"},
          .summary = "The process-monitoring pair: T-squared within the main directions, SPE for what they leave.",
          .pairing = {.linear = true, .relational = true},
          .params = {kVariance},
          .cost = Subspace::cost,
          .fit = fit,
          .load = load_quadratic};
}

}  // namespace andon::methods::pca
