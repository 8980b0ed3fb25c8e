// Copula-based outlier detection (Li et al., 2020): the tail that a column is skewed towards counts in full, and the
// other by half. As for ECOD, the distributions and their skews are frozen at fit.
#include "methods/table/marginals.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

class CopodScorer final : public Scorer {
 public:
  CopodScorer(Marginals marginals, std::size_t cols) : marginals_(std::move(marginals)), skews_(cols) {
    for (std::size_t j = 0; j < cols; ++j) {
      const std::vector<double> values(marginals_.sorted(j).begin(), marginals_.sorted(j).end());
      const double mean = moments(values).mean;
      for (const double value : values) skews_[j] += (value - mean) * (value - mean) * (value - mean);
    }
  }

  void save(Writer& out) const override { marginals_.save(out); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return sum_over_columns(rows, ctx, [&](std::size_t column, float value) {
      const auto [low, high, excess] = marginals_.surprise(column, value);
      return std::max(skews_[column] < 0 ? low : high, (low + high) / 2) + excess;
    });
  }

  Marginals marginals_;
  std::vector<double> skews_;  // only their signs matter
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<CopodScorer>(Marginals(training, params, ctx), training.rows.cols());
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<CopodScorer>(Marginals(in, inputs), inputs);
}

}  // namespace

Method copod() {
  return {.name = "copod",
          .summary = "Like ecod, but favours the long tail of each skewed column.",
          .params = {Marginals::kMaxRows},
          .cost = Marginals::cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
