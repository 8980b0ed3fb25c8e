// Empirical tail probabilities, summed over the columns (Li et al., 2022). PyOD's version pools the scored batch with
// the training rows; here the distributions are frozen at fit.
#include "methods/table/marginals.hpp"

namespace andon::methods::ecod {
namespace {

class EcodScorer final : public Scorer {
 public:
  explicit EcodScorer(Marginals marginals) : marginals_(std::move(marginals)) {}
  void save(Writer& out) const override { marginals_.save(out); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return marginals_.sum_over_columns(rows, ctx, [](std::size_t /*column*/, Marginals::Surprise surprise) {
      const auto [low, high, excess] = surprise;
      return std::max(low, high) + excess;
    });
  }

  Marginals marginals_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<EcodScorer>(Marginals(training, params, ctx));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<EcodScorer>(Marginals(in, inputs));
}

}  // namespace

Method ecod() {
  return {.name = "ecod",
          .summary = "Flags rows with many values in their columns' tails; blind to relations between columns.",
          .params = {Marginals::kMaxRows},
          .cost = Marginals::cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::ecod
