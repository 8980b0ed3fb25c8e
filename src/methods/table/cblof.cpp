// Cluster-based local outlier factor (He, Xu and Deng, 2003), unweighted as in PyOD: the distance to the nearest centre
// of a large cluster. Where sizes set no cluster apart as small, all are large; PyOD refuses such data.
#include <numeric>

#include "methods/neighbour_evidence.hpp"
#include "numeric/kmeans.hpp"

namespace andon::methods::cblof {
namespace {

constexpr Param<int> kClusters{"clusters", 8, 1, 1000, "Clusters that k-means looks for."};
constexpr Param<double> kAlpha{"alpha", 0.9, 0.5, 1, "Share of the rows that the large clusters hold together."};
constexpr Param<double> kBeta{"beta", 5, 1, 1000, "How many times larger the smallest large cluster is than the next."};

class ClusterScorer final : public Scorer {
 public:
  explicit ClusterScorer(Matrix centres) : index_(std::move(centres)) {}
  void save(Writer& out) const override { index_.points().save(out, "centres"); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return distance_evidence(index_, rows, 1, ctx);
  }

  NeighbourIndex index_;
};

/// How many of the falling `sizes` are large: by both rules if they ever agree, else by alpha, else by beta.
std::size_t count_large(std::span<const double> sizes, const Params& params) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::size_t best = sizes.size();
  int best_rank = 0;
  double held = 0;
  for (std::size_t count = 1; count < sizes.size(); ++count) {
    held += sizes[count - 1];
    const int rank =
        (held >= params[kAlpha] * total ? 2 : 0) + (sizes[count - 1] >= params[kBeta] * sizes[count] ? 1 : 0);
    if (rank > best_rank) best = count;
    best_rank = std::max(best_rank, rank);
  }
  return best;
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Clusters clusters = kmeans(training.rows, params[kClusters], ctx);
  return std::make_shared<ClusterScorer>(Matrix(clusters.centres.view().slice(0, count_large(clusters.sizes, params))));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<ClusterScorer>(Matrix::load(in, "centres", inputs));
}

Cost cost(Shape shape, const Params& params) {
  Cost search = neighbour_cost(params[kClusters], shape.cols, 1);
  search.fit = 20 * shape.rows * search.per_row;
  return search;
}

}  // namespace

Method cblof() {
  return {.name = "cblof",
          .summary = "Flags rows far from the centre of every common operating mode; makes a very small model.",
          .pairing = {.by_distance = true},
          .params = {kClusters, kAlpha, kBeta},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::cblof
