// Predicts each column from the others by ridge regression (Hawkins, 1991).
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::cross_prediction {
namespace {

constexpr Param<double> kRidge{"ridge", 0.002, 1e-6, 100,
                               "Least penalty on the weights; few rows per column add to it."};

class ResidualScorer final : public Scorer {
 public:
  explicit ResidualScorer(LinearMap residuals) : residuals_(std::move(residuals)) {}
  void save(Writer& out) const override { residuals_.save(out.child("residuals")); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 384, [&](std::size_t begin, std::size_t end) {
      residuals_.apply(rows.slice(begin, end), evidence.blame.row(begin).data());
      for (std::size_t i = begin; i < end; ++i) {
        square_each(evidence.blame.row(i));
        evidence.score[i] = std::sqrt(sum_of(evidence.blame.row(i)));
      }
    });
    return evidence;
  }

  LinearMap residuals_;  // standardised
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<ResidualScorer>(cross_residuals(training, params[kRidge], 0, ctx));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<ResidualScorer>(LinearMap::load(in.child("residuals"), inputs, inputs));
}

}  // namespace

Method cross_prediction() {
  return {.name = "cross_prediction",
          .summary = "Predicts each column from the others; finds a value that is plausible alone but not here.",
          .pairing = {.linear = true, .relational = true},
          .params = {kRidge},
          .cost = precision_cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::cross_prediction
