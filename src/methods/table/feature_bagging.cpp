// Feature bagging (Lazarevic and Kumar, 2005): the mean of local outlier factors, each in a random choice of at least
// half the columns.
#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "methods/table/local_factors.hpp"

namespace andon::methods::feature_bagging {
namespace {

constexpr Param<int> kEstimators{"estimators", 10, 1, 100, "Choices of columns in the ensemble."};
constexpr Param<int> kNeighbours{"k", 20, 1, 1000, "Neighbours that make up a row's surroundings."};
constexpr std::size_t kBlockRows = 192;

struct Bag {
  std::vector<std::size_t> columns;
  NeighbourIndex index;
  LocalFactors factors;
};

class BaggingScorer final : public Scorer {
 public:
  BaggingScorer(Matrix points, std::vector<Bag> bags, std::size_t k)
      : points_(std::move(points)), bags_(std::move(bags)), k_(k) {}

  void save(Writer& out) const override {
    points_.save(out, "points");
    for (const Bag& bag : bags_) {
      Writer saved = out.append("bags");
      saved.array("columns", std::vector<std::uint32_t>(bag.columns.begin(), bag.columns.end()));
      bag.factors.save(saved);
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    for (const Bag& bag : bags_) {
      parallel_blocks(ctx, rows.rows, kBlockRows, [&](std::size_t begin, std::size_t end) {
        const Matrix seen = select_columns(rows.slice(begin, end), bag.columns);
        Matrix blame(seen.rows(), seen.cols());
        bag.index.search(seen, k_, {.threads = 1}, [&](std::size_t i, std::span<const Neighbour> nearest) {
          evidence.score[begin + i] += bag.factors(nearest) / static_cast<float>(bags_.size());
          neighbour_evidence(seen.row(i), bag.index.points(), nearest, blame.row(i));
          for (std::size_t j = 0; j < seen.cols(); ++j) evidence.blame(begin + i, bag.columns[j]) += blame(i, j);
        });
      });
    }
    return evidence;
  }

  Matrix points_;
  std::vector<Bag> bags_;
  std::size_t k_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  Matrix points = history_sample(training, params, ctx, params[kEstimators]);
  const std::size_t k = params[kNeighbours];
  require_neighbours(kNeighbours, k, points.rows());
  const std::size_t fewest = std::max<std::size_t>(1, points.cols() / 2);
  std::vector<Bag> bags;
  for (int b = 1; b <= params[kEstimators]; ++b) {
    Random random(ctx.seed, b);
    std::vector<std::size_t> columns = random.sample(points.cols(), fewest + random.below(points.cols() - fewest + 1));
    std::ranges::sort(columns);
    NeighbourIndex index(select_columns(points, columns));
    LocalFactors factors(NeighbourGraph(index, k, ctx), k, ctx);
    bags.push_back({std::move(columns), std::move(index), std::move(factors)});
  }
  return std::make_shared<BaggingScorer>(std::move(points), std::move(bags), k);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  const std::vector<Reader> saved = in.list("bags");
  Reader::require(std::ssize(saved) == params[kEstimators], "bags");
  std::vector<Bag> bags;
  for (const Reader& bag : saved) {
    const auto stored = bag.array<std::uint32_t>("columns");
    Reader::require(!stored.empty() && stored.size() <= inputs && std::ranges::max(stored) < inputs, "columns");
    const std::vector<std::size_t> columns(stored.begin(), stored.end());
    bags.push_back({columns, NeighbourIndex(select_columns(points, columns)),
                    LocalFactors(bag, points.rows(), params[kNeighbours])});
  }
  return std::make_shared<BaggingScorer>(std::move(points), std::move(bags), params[kNeighbours]);
}

Cost cost(Shape shape, const Params& params) {
  const Cost one = local_factor_cost(history_size(shape, params), 0.75 * shape.cols, params[kNeighbours]);
  return {.fit = params[kEstimators] * one.fit, .per_row = params[kEstimators] * one.per_row};
}

}  // namespace

Method feature_bagging() {
  return {.name = "feature_bagging",
          .aliases = {"featurebagging"},
          .summary = "Averages lof over random choices of columns; steadier than lof where many columns are noise.",
          .pairing = {.by_distance = true},
          .params = {kEstimators, kNeighbours, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::feature_bagging
