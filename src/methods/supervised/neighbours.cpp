// The mean answer of the k nearest rows.
#include "methods/neighbour_evidence.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon::methods::neighbours {
namespace {

constexpr Param<int> kNeighbours{"k", 10, 1, 1000, "Neighbours averaged; raise it for noisy answers."};
constexpr Param<int> kMaxRows{"max_rows", 12000, 100, 65536, "Rows kept; more are sampled, sparing rare classes."};

class NeighbourVote final : public Predictor {
 public:
  NeighbourVote(Matrix points, Matrix goals, bool shares, std::size_t k)
      : index_(std::move(points)), goals_(std::move(goals)), shares_(shares), k_(k) {}

  std::size_t outputs() const override { return goals_.cols(); }

  Matrix predict(MatrixView rows, const Context& ctx) const override {
    Matrix result(rows.rows, outputs());
    const auto count = static_cast<float>(k_);
    index_.search(rows, k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      for (std::size_t k = 0; k < outputs(); ++k) {
        float sum = 0;
        for (const Neighbour& neighbour : nearest) sum += goals_(neighbour.index, k);
        result(i, k) = shares_ ? margin_of_share(sum / count, 0.5F / count) : sum / count;
      }
    });
    return result;
  }

  void save(Writer& out) const override {
    index_.points().save(out, "points");
    goals_.save(out, "goals");
    out.count("shares", shares_ ? 1 : 0);
  }

 private:
  NeighbourIndex index_;
  Matrix goals_;
  bool shares_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  Training kept = sample_examples(training, params[kMaxRows], ctx);
  const std::size_t count = kept.rows.rows();
  require_at_most(kNeighbours, params[kNeighbours], (count + 1) / 2, "so few rows");
  kept = select_examples(kept, Random(ctx.seed).sample(count, count));
  return std::make_shared<NeighbourVote>(kept.rows, goals_of(kept, 0), kept.classes > 0, params[kNeighbours]);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  Matrix goals = Matrix::load(in, "goals");
  const std::size_t k = params[kNeighbours];
  Reader::require(points.rows() >= k && goals.rows() == points.rows(), "goals");
  require_finite(points.values(), "points");
  require_finite(goals.values(), "goals");
  return std::make_shared<NeighbourVote>(std::move(points), std::move(goals), in.count("shares") > 0, k);
}

Cost cost(Shape shape, const Params& params) {
  return neighbour_cost(std::min<double>(shape.rows, params[kMaxRows]), shape.cols, params[kNeighbours]);
}

}  // namespace

Method neighbours() {
  return {.name = "neighbours",
          .aliases = {"neighbors", "kneighborsclassifier", "kneighborsregressor"},
          .role = Role::predictor,
          .summary = "Answers as the most similar rows did; weak among many idle columns.",
          .pairing = {.by_distance = true},
          .params = {kNeighbours, kMaxRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::neighbours
