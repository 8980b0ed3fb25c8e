// PCA's T-squared and SPE on each row joined with the rows before it (Ku, Storer and Georgakis, 1995).
#include <algorithm>

#include "methods/catalogue.hpp"
#include "methods/series/windows.hpp"

namespace andon::methods::dynamic_pca {
namespace {

constexpr Param<int> kLags{"lags", 2, 1, 64, "Earlier rows joined to each row."};
constexpr Param<double> kVariance{"variance", 0.9, 0.01, 1, "Share of the variance inside the principal subspace."};
constexpr std::size_t kMostValues = std::size_t{1} << 24U;

const Method& static_pca() { return method_named("pca"); }

class LaggedScorer final : public Scorer {
 public:
  LaggedScorer(const StagePtr& joined, std::size_t lags, std::size_t cols)
      : joined_(std::static_pointer_cast<const Scorer>(joined)), lags_(lags), cols_(cols) {}

  void save(Writer& out) const override { joined_->save(out); }

 private:
  std::size_t state_size() const override { return lags_ * cols_; }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_padded_history(rows, lags_, state);
    State none = joined_->start();
    Evidence joined = (*joined_)(history.view().windows(lags_ + 1), none, ctx);
    Evidence evidence(rows.rows, cols_);
    evidence.score = std::move(joined.score);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t k = 0; k < joined.blame.cols(); ++k) evidence.blame(i, k % cols_) += joined.blame(i, k);
    }
    return evidence;
  }

  std::shared_ptr<const Scorer> joined_;
  std::size_t lags_;
  std::size_t cols_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t lags = params[kLags];
  require_at_most(kLags, lags, training.rows.rows() / training.starts.size() / 2, "the healthy history");
  const MatrixView windows = training.rows.view().windows(lags + 1);
  const Training joined{
      select_rows(windows, sampled_windows(training, lags + 1, kMostValues / windows.cols, ctx.seed))};
  return std::make_shared<LaggedScorer>(static_pca().fit(joined, params, ctx), lags, training.rows.cols());
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const std::size_t lags = params[kLags];
  return std::make_shared<LaggedScorer>(static_pca().load(in, params, (lags + 1) * inputs), lags, inputs);
}

Cost cost(Shape shape, const Params& params) {
  return static_pca().cost({shape.rows, (params[kLags] + 1) * shape.cols}, params);
}

}  // namespace

Method dynamic_pca() {
  return {.name = "dynamic_pca",
          .aliases = {"dpca"},
          .summary = "PCA on each row with the last few, so that relations with a delay are watched too.",
          .series_only = true,
          .pairing = {.linear = true, .relational = true},
          .params = {kLags, kVariance},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::dynamic_pca
