// Expects each sensor from the other sensors of the same row, and from all sensors of the rows just before.
#include <algorithm>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::peer_residual {
namespace {

constexpr Param<int> kLags{"lags", 2, 1, 64, "Earlier rows that each expected value also rests on."};
constexpr Param<double> kRidge{"ridge", 0.005, 1e-6, 100, "Penalty on the weights."};

class PeerScorer final : public Scorer {
 public:
  explicit PeerScorer(LinearMap residuals)
      : residuals_(std::move(residuals)), lags_(residuals_.inputs() / residuals_.outputs() - 1) {}

  void save(Writer& out) const override { residuals_.save(out.child("residuals")); }

 private:
  std::size_t state_size() const override { return lags_ * residuals_.outputs(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_padded_history(rows, lags_, state);
    Evidence evidence(rows.rows, rows.cols);
    evidence.blame = residuals_.apply(history.view().windows(lags_ + 1), ctx);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      square_each(evidence.blame.row(i));
      evidence.score[i] = std::sqrt(sum_of(evidence.blame.row(i)));
    }
    return evidence;
  }

  LinearMap residuals_;  // from a window to its last row's standardised residuals
  std::size_t lags_;
};

/// As in cross_residuals, a column's residual is its row of the precision over the root of the diagonal entry.
StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const std::size_t cols = training.rows.cols();
  const std::size_t lags = params[kLags];
  require_at_most(kLags, lags, training.rows.rows() / training.starts.size() / 2, "the healthy history");
  require_covariance_fits((lags + 1) * cols);
  Scatter scatter((lags + 1) * cols);
  for (const MatrixView stretch : training.stretches()) scatter.add(stretch.windows(lags + 1));
  const Dense precision = inverse(regularised(scatter.covariance(), params[kRidge]));
  Dense weights = precision.block(lags * cols, 0, cols, precision.cols);
  for (std::size_t j = 0; j < cols; ++j) {
    const double deviation = std::sqrt(weights(j, lags * cols + j));
    for (std::size_t k = 0; k < weights.cols; ++k) weights(j, k) /= deviation;
  }
  return std::make_shared<PeerScorer>(LinearMap(weights, scatter.mean()));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<PeerScorer>(LinearMap::load(in.child("residuals"), (params[kLags] + 1) * inputs, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const double window = (params[kLags] + 1) * shape.cols;
  return {.fit = precision_cost({shape.rows, window}, params).fit,
          .per_row = (Cost::kKernel * window + 3) * shape.cols};
}

}  // namespace

Method peer_residual() {
  return {
      .name = "peer_residual",
      .aliases = {"expected_value"},
      .summary = "Expects each sensor from its peers and the last rows; finds a broken relation in a coupled process.",
      .series_only = true,
      .pairing = {.linear = true, .relational = true},
      .params = {kLags, kRidge},
      .cost = cost,
      .fit = fit,
      .load = load};
}

}  // namespace andon::methods::peer_residual
