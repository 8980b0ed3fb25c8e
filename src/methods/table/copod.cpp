// Copula-based outlier detection (Li et al., 2020): the tail that a column is skewed towards counts in full, and the
// other by half. As for ECOD, the distributions and their skews are frozen at fit.
#include "methods/table/marginals.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::copod {
namespace {

/// About the mean.
double sum_of_cubes(std::span<const float> values) {
  const double mean = sum_of(values, [](double value) { return value; }) / static_cast<double>(values.size());
  return sum_of(values, [mean](double value) { return (value - mean) * (value - mean) * (value - mean); });
}

class CopodScorer final : public Scorer {
 public:
  CopodScorer(Marginals marginals, std::size_t cols, const Context& ctx)
      : marginals_(std::move(marginals)), skews_(cols) {
    parallel_each(ctx, cols, [&](std::size_t j) { skews_[j] = sum_of_cubes(marginals_.sorted(j)); });
  }

  void save(Writer& out) const override { marginals_.save(out); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return marginals_.sum_over_columns(rows, ctx, [&](std::size_t column, Marginals::Surprise surprise) {
      const auto [low, high, excess] = surprise;
      return std::max(skews_[column] < 0 ? low : high, (low + high) / 2) + excess;
    });
  }

  Marginals marginals_;
  std::vector<double> skews_;  // only their signs matter
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<CopodScorer>(Marginals(training, params, ctx), training.rows.cols(), ctx);
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<CopodScorer>(Marginals(in, inputs), inputs, Context{.threads = 1});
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

}  // namespace andon::methods::copod
