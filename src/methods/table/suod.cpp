// SUOD (Zhao et al., 2021): the mean standard score of PyOD's eight members. The two local outlier factors share one
// random projection and one search, and are scored exactly, where the paper imitates them with a forest.
#include <array>

#include "methods/catalogue.hpp"
#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "methods/table/local_factors.hpp"
#include "methods/table/standard_score.hpp"
#include "numeric/linear_map.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::suod {
namespace {

constexpr Param<int> kNeighbours{"k", 20, 1, 1000, "Neighbours of one lof; the other has three quarters as many."};
constexpr Param<int> kDimensions{"dimensions", 0, 0, 1000,
                                 "Of the projection; 0 means half the columns, kept within 16 to 128."};
constexpr Param<int> kTrees{"trees", 100, 2, 1000,
                            "Of one iforest; the others have half as many and half as many again."};
constexpr std::size_t kStandardRows = 2048;  // on which the other members' means and deviations are measured
constexpr std::size_t kBlockRows = 1024;

struct Recipe {
  std::string_view method;
  Params params;
};

std::vector<Recipe> recipes(const Params& params) {
  std::vector<Recipe> all{{"hbos", {{{"bins", 10}}}}, {"hbos", {{{"bins", 20}}}}, {"copod"}};
  for (const int halves : {1, 2, 3}) all.push_back({"iforest", {{{"trees", halves * (params[kTrees] / 2)}}}});
  return all;
}

std::array<std::size_t, 2> neighbour_counts(std::size_t k) { return {std::max<std::size_t>(1, 3 * k / 4), k}; }

std::size_t dimensions_for(std::size_t cols, const Params& params) {
  const std::size_t wanted = params[kDimensions];
  return std::min(cols, wanted > 0 ? wanted : std::clamp<std::size_t>(cols / 2, 16, 128));
}

/// Johnson and Lindenstrauss's; the identity if it would drop no dimension.
LinearMap random_projection(std::size_t cols, std::size_t dimensions, Random random) {
  Dense weights(dimensions, cols);
  for (std::size_t i = 0; i < dimensions; ++i) {
    for (std::size_t j = 0; j < cols; ++j) {
      weights(i, j) = dimensions == cols ? static_cast<double>(i == j) : random.normal() / std::sqrt(dimensions);
    }
  }
  return {weights, std::vector<double>(cols)};
}

Evidence evidence_of(const StagePtr& scorer, MatrixView rows, const Context& ctx) {
  State state = scorer->start();
  return static_cast<const Scorer&>(*scorer)(rows, state, ctx);
}

/// A member's say in the blame grows with its score.
void add_vote(double standard_score, std::span<const float> blame, double& sum, std::span<float> shares) {
  sum += standard_score;
  const float total = sum_of(blame);
  if (!std::isnormal(total)) return;
  const float say = positive_score(standard_score);
  const float inverse = 1 / total;
#pragma omp simd
  for (std::size_t j = 0; j < blame.size(); ++j) shares[j] += say * (blame[j] * inverse);
}

template <class Fitted>
struct Voter {
  Fitted fitted;
  StandardScore standard;
};

struct Ensemble {
  Matrix points;
  LinearMap projection;
  NeighbourIndex projected;
  std::vector<Voter<LocalFactors>> local;
  std::vector<Voter<StagePtr>> others;
};

class EnsembleScorer final : public Scorer {
 public:
  EnsembleScorer(Ensemble ensemble, std::size_t k) : ensemble_(std::move(ensemble)), k_(k) {}

  void save(Writer& out) const override {
    ensemble_.points.save(out, "points");
    ensemble_.projection.save(out.child("projection"));
    for (const auto& [factors, standard] : ensemble_.local) {
      const Writer saved = out.append("local");
      factors.save(saved);
      standard.save(saved);
    }
    for (const auto& [scorer, standard] : ensemble_.others) {
      Writer saved = out.append("others");
      standard.save(saved);
      Writer fitted = saved.child("fitted");
      scorer->save(fitted);
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, kBlockRows,
                    [&](std::size_t begin, std::size_t end) { score_block(rows.slice(begin, end), begin, evidence); });
    return evidence;
  }

  void score_block(MatrixView rows, std::size_t first, Evidence& evidence) const {
    const Context serial{.threads = 1};
    std::vector<double> sums(rows.rows);
    Matrix blame(rows.rows, rows.cols);
    const auto vote_locally = [&](std::size_t i, std::span<const Neighbour> nearest) {
      neighbour_evidence(rows.row(i), ensemble_.points, nearest, blame.row(i));
      for (const auto& [factors, standard] : ensemble_.local) {
        add_vote(standard(factors(nearest)), blame.row(i), sums[i], evidence.blame.row(first + i));
      }
    };
    ensemble_.projected.search(ensemble_.projection.apply(rows, serial), k_, serial, vote_locally);
    for (const auto& [scorer, standard] : ensemble_.others) {
      const Evidence found = evidence_of(scorer, rows, serial);
      for (std::size_t i = 0; i < rows.rows; ++i) {
        add_vote(standard(found.score[i]), found.blame.row(i), sums[i], evidence.blame.row(first + i));
      }
    }
    const auto voters = static_cast<double>(ensemble_.local.size() + ensemble_.others.size());
    for (std::size_t i = 0; i < rows.rows; ++i) evidence.score[first + i] = positive_score(sums[i] / voters);
  }

  Ensemble ensemble_;
  std::size_t k_;
};

Ensemble without_voters(Matrix points, LinearMap projection, const Context& ctx) {
  NeighbourIndex projected(projection.apply(points, ctx));
  return {std::move(points), std::move(projection), std::move(projected)};
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t cols = training.rows.cols();
  const std::size_t k = params[kNeighbours];
  Ensemble ensemble = without_voters(history_sample(training, params, ctx),
                                     random_projection(cols, dimensions_for(cols, params), Random(ctx.seed, 1)), ctx);
  require_neighbours(kNeighbours, k, ensemble.points.rows());
  const NeighbourGraph graph(ensemble.projected, k, ctx);
  for (const std::size_t count : neighbour_counts(k)) {
    const LocalFactors factors(graph, count, ctx);
    ensemble.local.push_back({factors, StandardScore(factors.of_points(graph, ctx))});
  }
  const MatrixView sample = ensemble.points.view().slice(0, std::min(kStandardRows, ensemble.points.rows()));
  Context own = ctx;
  for (const Recipe& recipe : recipes(params)) {
    ++own.seed;
    const StagePtr scorer = method_named(recipe.method).fit(training, recipe.params, own);
    ensemble.others.push_back({scorer, StandardScore(evidence_of(scorer, sample, ctx).score)});
  }
  return std::make_shared<EnsembleScorer>(std::move(ensemble), k);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Ensemble ensemble =
      without_voters(Matrix::load(in, "points", inputs),
                     LinearMap::load(in.child("projection"), inputs, dimensions_for(inputs, params)), {.threads = 1});
  const auto counts = neighbour_counts(params[kNeighbours]);
  const std::vector<Reader> local = in.list("local");
  Reader::require(local.size() == counts.size(), "local");
  for (std::size_t v = 0; v < local.size(); ++v) {
    ensemble.local.push_back({LocalFactors(local[v], ensemble.points.rows(), counts[v]), StandardScore(local[v])});
  }
  const std::vector<Recipe> wanted = recipes(params);
  const std::vector<Reader> others = in.list("others");
  Reader::require(others.size() == wanted.size(), "others");
  for (std::size_t v = 0; v < others.size(); ++v) {
    const Method& method = method_named(wanted[v].method);
    ensemble.others.push_back(
        {method.load(others[v].child("fitted"), wanted[v].params, inputs), StandardScore(others[v])});
  }
  return std::make_shared<EnsembleScorer>(std::move(ensemble), params[kNeighbours]);
}

Cost cost(Shape shape, const Params& params) {
  const auto dimensions = static_cast<double>(dimensions_for(static_cast<std::size_t>(shape.cols), params));
  Cost total = local_factor_cost(history_size(shape, params), dimensions, params[kNeighbours]);
  total.per_row += shape.cols * (Cost::kKernel * dimensions + params[kNeighbours]);
  for (const Recipe& recipe : recipes(params)) {
    const Cost member = method_named(recipe.method).cost(shape, recipe.params);
    total.fit += member.fit + std::min<double>(shape.rows, kStandardRows) * member.per_row;
    total.per_row += member.per_row;
  }
  return total;
}

}  // namespace

Method suod() {
  return {.name = "suod",
          .summary = "Averages lof, hbos, copod and iforest; seldom the best, and seldom poor.",
          .pairing = {.by_distance = true},
          .params = {kNeighbours, kDimensions, kTrees, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::suod
