// Fast angle-based outlier detection (Kriegel, Schubert and Zimek, 2008), with PyOD's factor: the variance, over pairs
// of neighbours a and b seen from the row, of a.b / (|a|^2 |b|^2). The score is that to the power -1/4, a distance.
#include <array>
#include <cmath>

#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"

namespace andon::methods::abod {
namespace {

constexpr Param<int> kNeighbours{"k", 5, 3, 100, "Neighbours whose directions are compared."};
constexpr double kLeastVariance = 1e-8;  // of the cosines: neighbours that coincide show none

/// 0 for a row that coincides with all but two of its neighbours.
float angle_score(std::span<const float> row, const Matrix& points, std::span<const Neighbour> nearest) {
  const auto product = [&](const Neighbour& first, const Neighbour& second) {
    const float* a = points.row(first.index).data();
    const float* b = points.row(second.index).data();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < row.size(); ++j) {
      sum += (static_cast<double>(a[j]) - row[j]) * (static_cast<double>(b[j]) - row[j]);
    }
    return sum;
  };
  while (!nearest.empty() && nearest[0].distance == 0) nearest = nearest.subspan(1);
  if (nearest.size() < 3) return 0;

  std::array<double, kNeighbours.most> closeness;  // 1 / |a|^2
  double pairs = 0;
  double mean = 0;
  double squares = 0;
  double scale = 0;
  for (std::size_t a = 0; a < nearest.size(); ++a) {
    closeness[a] = 1 / product(nearest[a], nearest[a]);
    for (std::size_t b = 0; b < a; ++b) {
      const double step = product(nearest[a], nearest[b]) * closeness[a] * closeness[b] - mean;
      mean += step / ++pairs;
      squares += step * step * (pairs - 1) / pairs;
      scale += closeness[a] * closeness[b];
    }
  }
  return static_cast<float>(std::sqrt(std::sqrt(pairs / (squares + kLeastVariance * scale))));
}

class AngleScorer final : public Scorer {
 public:
  AngleScorer(Matrix points, std::size_t k) : index_(std::move(points)), k_(k) {}
  void save(Writer& out) const override { index_.points().save(out, "points"); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    index_.search(rows, k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      neighbour_evidence(rows.row(i), index_.points(), nearest, evidence.blame.row(i));
      evidence.score[i] = angle_score(rows.row(i), index_.points(), nearest);
    });
    return evidence;
  }

  NeighbourIndex index_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  Matrix points = history_sample(training, params, ctx);
  const bool enough = points.rows() >= static_cast<std::size_t>(kNeighbours.least);
  require_at_most(kNeighbours, params[kNeighbours], enough ? points.rows() : 0, "so few healthy rows");
  return std::make_shared<AngleScorer>(std::move(points), params[kNeighbours]);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  const std::size_t k = params[kNeighbours];
  Reader::require(points.rows() >= k, "points");
  return std::make_shared<AngleScorer>(std::move(points), k);
}

Cost cost(Shape shape, const Params& params) {
  const double k = params[kNeighbours];
  Cost search = neighbour_cost(history_size(shape, params), shape.cols, k);
  search.per_row += k * k * (3 + Cost::kAlgebra * shape.cols);
  return search;
}

}  // namespace

Method abod() {
  return {.name = "abod",
          .aliases = {"fast_abod", "fastabod"},
          .summary = "Flags rows whose neighbours are far and all lie in one direction.",
          .pairing = {.by_distance = true},
          .params = {kNeighbours, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::abod
