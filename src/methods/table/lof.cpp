// Local outlier factor (Breunig et al., 2000), for rows that were not fitted on.
#include "methods/neighbour_evidence.hpp"
#include "numeric/random.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kNeighbours{"k", 20, 1, 1000, "Neighbours that make up a row's surroundings."};
constexpr Param<int> kMaxRows{"max_rows", 12000, 10, 1000000, "Healthy rows kept; a longer history is sampled."};
constexpr float kLeastReach = 1e-6F;  // duplicates are infinitely dense

/// The inverse of the local reachability density.
float mean_reach(std::span<const Neighbour> nearest, std::span<const float> radii) {
  float sum = 0;
  for (const Neighbour& neighbour : nearest) sum += std::max(neighbour.distance, radii[neighbour.index]);
  return sum / static_cast<float>(nearest.size()) + kLeastReach;
}

class LofScorer final : public Scorer {
 public:
  LofScorer(NeighbourIndex index, std::vector<float> radii, std::vector<float> densities, std::size_t k)
      : index_(std::move(index)), radii_(std::move(radii)), densities_(std::move(densities)), k_(k) {}

  void save(Writer& out) const override {
    index_.points().save(out, "points");
    out.array("radii", radii_);
    out.array("densities", densities_);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    index_.search(rows, k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      neighbour_evidence(rows.row(i), index_.points(), nearest, evidence.blame.row(i));
      float density = 0;
      for (const Neighbour& neighbour : nearest) density += densities_[neighbour.index];
      evidence.score[i] = mean_reach(nearest, radii_) * density / static_cast<float>(k_);
    });
    return evidence;
  }

  NeighbourIndex index_;
  std::vector<float> radii_;  // each point's distance to its k-th neighbour
  std::vector<float> densities_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const auto kept = Random(ctx.seed).sample(training.rows.rows(), params[kMaxRows]);
  const std::size_t k = params[kNeighbours];
  require_at_most(kNeighbours, k, kept.size() - 1, "so few healthy rows");
  NeighbourIndex index(select_rows(training.rows, kept));

  std::vector<Neighbour> neighbours(kept.size() * k);
  std::vector<float> radii(kept.size());
  index.search(index.points(), k + 1, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
    std::ranges::copy(nearest.subspan(1), &neighbours[i * k]);  // the first is the point itself, or its duplicate
    radii[i] = nearest.back().distance;
  });
  std::vector<float> densities(kept.size());
  for (std::size_t i = 0; i < kept.size(); ++i)
    densities[i] = 1 / mean_reach(std::span(neighbours).subspan(i * k, k), radii);
  return std::make_shared<LofScorer>(std::move(index), std::move(radii), std::move(densities), k);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  const std::size_t count = points.rows();
  const std::size_t k = params[kNeighbours];
  Reader::require(count > k, "points");
  return std::make_shared<LofScorer>(NeighbourIndex(std::move(points)), in.array<float>("radii", count),
                                     in.array<float>("densities", count), k);
}

Cost cost(Shape shape, const Params& params) {
  const double points = std::min<double>(shape.rows, params[kMaxRows]);
  Cost search = neighbour_cost(points, shape.cols, params[kNeighbours]);
  search.fit += points * search.per_row;
  return search;
}

}  // namespace

Method lof() {
  return {.name = "lof",
          .aliases = {"localoutlierfactor"},
          .summary = "Flags rows in sparser surroundings than their neighbours'; suits modes of unequal spread.",
          .pairing = {.by_distance = true},
          .params = {kNeighbours, kMaxRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
