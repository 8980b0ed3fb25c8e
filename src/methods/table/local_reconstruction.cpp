// What is left when a row is rebuilt as a weighted mean of its nearest healthy rows, with the weights of locally linear
// embedding (Roweis and Saul, 2000). The penalty on the weights counts too, so the score also rises with the distance.
#include <cmath>
#include <numeric>

#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "numeric/linalg.hpp"

namespace andon::methods::local_reconstruction {
namespace {

constexpr Param<int> kNeighbours{"k", 20, 1, 200, "Neighbours that rebuild a row."};
constexpr Param<double> kRidge{"ridge", 0.1, 0.001, 100,
                               "Penalty on the weights, as a share of the neighbours' mean squared distance."};

class ReconstructionScorer final : public Scorer {
 public:
  ReconstructionScorer(Matrix points, const Params& params)
      : index_(std::move(points)),
        k_(std::min<std::size_t>(params[kNeighbours], index_.points().rows())),
        ridge_(params[kRidge]) {}

  void save(Writer& out) const override { index_.points().save(out, "points"); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    index_.search(rows, k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      evidence.score[i] = rebuild(rows.row(i), nearest, evidence.blame.row(i));
    });
    return evidence;
  }

  /// `blame` gets each column's part of the squared score.
  float rebuild(std::span<const float> row, std::span<const Neighbour> nearest, std::span<float> blame) const {
    if (nearest.back().distance < 1e-12F) return 0;
    Matrix offsets(k_, row.size());
    for (std::size_t a = 0; a < k_; ++a)
      std::ranges::transform(index_.points().row(nearest[a].index), row, offsets.row(a).begin(), std::minus{});
    const std::vector<double> weights = weights_of(offsets);
    const auto penalty = static_cast<float>(ridge_ / static_cast<double>(k_) *
                                            std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
    std::vector<float> residual(row.size());
    for (std::size_t a = 0; a < k_; ++a) {
      const float* offset = offsets.row(a).data();
      const auto weight = static_cast<float>(weights[a]);
#pragma omp simd
      for (std::size_t j = 0; j < row.size(); ++j) {
        residual[j] += weight * offset[j];
        blame[j] += penalty * offset[j] * offset[j];
      }
    }
    float total = 0;
    for (std::size_t j = 0; j < row.size(); ++j) total += blame[j] += residual[j] * residual[j];
    return std::sqrt(total);
  }

  /// They add up to 1.
  std::vector<double> weights_of(const Matrix& offsets) const {
    Dense gram(k_, k_);
    double trace = 0;
    for (std::size_t a = 0; a < k_; ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        const float* one = offsets.row(a).data();
        const float* other = offsets.row(b).data();
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t j = 0; j < offsets.cols(); ++j) sum += one[j] * other[j];
        gram(a, b) = gram(b, a) = sum;
      }
      trace += gram(a, a);
    }
    for (std::size_t a = 0; a < k_; ++a) gram(a, a) += ridge_ * trace / static_cast<double>(k_);
    std::vector<double> weights = solve(gram, std::vector<double>(k_, 1));
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= sum;
    return weights;
  }

  NeighbourIndex index_;
  std::size_t k_;
  double ridge_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<ReconstructionScorer>(history_sample(training, params, ctx), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  Reader::require(points.rows() > 0, "points");
  return std::make_shared<ReconstructionScorer>(std::move(points), params);
}

Cost cost(Shape shape, const Params& params) {
  const double k = params[kNeighbours];
  Cost cost = neighbour_cost(history_size(shape, params), shape.cols, k);
  cost.per_row += k * k * (4 + 0.1 * shape.cols + 0.05 * k);
  return cost;
}

}  // namespace

Method local_reconstruction() {
  return {.name = "local_reconstruction",
          .aliases = {"lle"},
          .summary = "Rebuilds a row from its nearest healthy rows; finds one wrong value where relations bend.",
          .pairing = {.by_distance = true, .among_faults = {{{"max_rows", 512}}}},
          .params = {kNeighbours, kRidge, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::local_reconstruction
