// Local outlier factor (Breunig et al., 2000), for rows that were not fitted on.
#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "methods/table/local_factors.hpp"

namespace andon::methods::lof {
namespace {

constexpr Param<int> kNeighbours{"k", 20, 1, 1000, "Neighbours that make up a row's surroundings."};

class LofScorer final : public Scorer {
 public:
  LofScorer(NeighbourIndex index, LocalFactors factors, std::size_t k)
      : index_(std::move(index)), factors_(std::move(factors)), k_(k) {}

  void save(Writer& out) const override {
    index_.points().save(out, "points");
    factors_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    index_.search(rows, k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      neighbour_evidence(rows.row(i), index_.points(), nearest, evidence.blame.row(i));
      evidence.score[i] = factors_(nearest);
    });
    return evidence;
  }

  NeighbourIndex index_;
  LocalFactors factors_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  NeighbourIndex index(history_sample(training, params, ctx));
  const std::size_t k = params[kNeighbours];
  require_neighbours(kNeighbours, k, index.points().rows());
  LocalFactors factors(NeighbourGraph(index, k, ctx), k, ctx);
  return std::make_shared<LofScorer>(std::move(index), std::move(factors), k);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  LocalFactors factors(in, points.rows(), params[kNeighbours]);
  return std::make_shared<LofScorer>(NeighbourIndex(std::move(points)), std::move(factors), params[kNeighbours]);
}

Cost cost(Shape shape, const Params& params) {
  return local_factor_cost(history_size(shape, params), shape.cols, params[kNeighbours]);
}

}  // namespace

Method lof() {
  return {.name = "lof",
          .aliases = {"localoutlierfactor", "local_outlier_factor"},
          .summary = "Flags rows in sparser surroundings than their neighbours'; suits modes of unequal spread.",
          .pairing = {.by_distance = true},
          .params = {kNeighbours, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::lof
