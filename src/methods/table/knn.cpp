// Mean distance to the k nearest healthy rows (Angiulli and Pizzuti, 2002).
#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"

namespace andon::methods::knn {
namespace {

constexpr Param<int> kNeighbours{"k", 3, 1, 1000, "Neighbours averaged; raise it to expose small clusters."};

class KnnScorer final : public Scorer {
 public:
  KnnScorer(Matrix points, std::size_t k) : index_(std::move(points)), k_(k) {}
  void save(Writer& out) const override { index_.points().save(out, "points"); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return distance_evidence(index_, rows, k_, ctx);
  }

  NeighbourIndex index_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  Matrix points = history_sample(training, params, ctx);
  require_at_most(kNeighbours, params[kNeighbours], points.rows() / 2, "so few healthy rows");
  return std::make_shared<KnnScorer>(std::move(points), params[kNeighbours]);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  const std::size_t k = params[kNeighbours];
  Reader::require(points.rows() >= k, "points");
  return std::make_shared<KnnScorer>(std::move(points), k);
}

Cost cost(Shape shape, const Params& params) {
  return neighbour_cost(history_size(shape, params), shape.cols, params[kNeighbours]);
}

}  // namespace

Method knn() {
  return {.name = "knn",
          .aliases = {"nearest_neighbours", "nearest_neighbors", "nearestneighbors"},
          .summary = "Flags rows unlike any healthy row; copes with several operating modes.",
          .pairing = {.by_distance = true, .among_faults = {{{"k", 16}, {"max_rows", 512}}}},
          .params = {kNeighbours, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::knn
