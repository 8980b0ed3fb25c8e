#include "methods/image/patch_bank.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <variant>

#include "methods/image/projection.hpp"
#include "numeric/coreset.hpp"
#include "numeric/integer_products.hpp"
#include "numeric/kernels.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"
#include "numeric/spans.hpp"

namespace andon::methods {
namespace {

constexpr std::size_t kSketchWidth = 128;         // the coreset is chosen in this many dimensions, as in PatchCore
constexpr std::size_t kMostCandidates = 100'000;  // per fold; more are sampled
constexpr std::size_t kLeastKept = 4096;          // so that a few images are kept nearly whole
constexpr std::size_t kQueryFloats = 100'000;     // searched at once, to stay in the cache
constexpr std::size_t kExactAtOnce = 48;
// A network's many channels keep patches far enough apart for integers to find the nearest. A filter bank's do not.
constexpr std::size_t kLeastForIntegers = 256;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Finds each query's nearest point, by products.
class Search {
 public:
  Search(MatrixView points, bool in_integers) {
    std::vector<float> norms(points.rows);
    for (std::size_t i = 0; i < norms.size(); ++i) norms[i] = static_cast<float>(squared_norm(points.row(i)));
    if (in_integers) {
      panels_.emplace<kernels::IntegerPanels>(points, -2, norms, kInfinity);
    } else {
      panels_.emplace<kernels::Panels>(points, -2, norms, kInfinity);
    }
  }

  std::vector<std::uint32_t> operator()(MatrixView queries) const {
    std::vector<std::uint32_t> nearest(queries.rows);
    if (const auto* integers = std::get_if<kernels::IntegerPanels>(&panels_)) {
      kernels::least_product(queries, *integers, nearest.data());
    } else {
      std::vector<kernels::Match> matches(queries.rows);
      kernels::least_products(queries, std::get<kernels::Panels>(panels_), 1, matches.data());
      std::ranges::transform(matches, nearest.begin(), &kernels::Match::index);
    }
    return nearest;
  }

 private:
  std::variant<kernels::Panels, kernels::IntegerPanels> panels_;
};

enum class Pass { coarse, exact };

class Patches {
 public:
  explicit Patches(Matrix points) : points_(std::move(points)), exact_(points_, points_.cols() >= kLeastForIntegers) {
    if (points_.cols() < kLeastForIntegers) return;
    const Projection sketch(points_.cols(), kSketchWidth, 0);
    coarse_.emplace(sketch, Search(sketch(points_), true));
  }

  const Matrix& points() const { return points_; }
  bool has_coarse_pass() const { return coarse_.has_value(); }

  /// A coarse pass searches among sketches. The distance to what it finds is a true one, and so an upper bound.
  void lower(MatrixView queries, Pass pass, std::span<float> distances, const Context& ctx) const {
    const std::size_t block = std::clamp<std::size_t>(kQueryFloats / queries.cols / 12, 1, 22) * 12;
    parallel_blocks(ctx, queries.rows, block, [&](std::size_t begin, std::size_t end) {
      const MatrixView some = queries.slice(begin, end);
      const std::vector<std::uint32_t> nearest =
          pass == Pass::coarse && coarse_ ? coarse_->search(coarse_->sketch(some)) : exact_(some);
      for (std::size_t i = begin; i < end; ++i) {
        distances[i] =
            std::min(distances[i], std::sqrt(squared_distance(queries.row(i), points_.row(nearest[i - begin]))));
      }
    });
  }

 private:
  struct Coarse {
    Projection sketch;
    Search search;
  };

  Matrix points_;
  Search exact_;
  std::optional<Coarse> coarse_;
};

std::vector<std::size_t> oddest_first(const Picture& map) {
  std::vector<std::size_t> order(map.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t patch) { return map.values[patch]; });
  return order;
}

/// The coarse pass settles the plain patches. The others are searched in full, until no bound that is left could enter
/// the score, which is therefore exact.
ImageScore sight(const PatchGrid& grid, std::span<const Patches> parts, std::size_t skipped, const BankStyle& style,
                 const Context& ctx) {
  const auto distances_of = [&](MatrixView queries, Pass pass) {
    std::vector<float> distances(queries.rows, kInfinity);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (part != skipped) parts[part].lower(queries, pass, distances, ctx);
    }
    return distances;
  };
  Picture map(grid.width, grid.height);
  map.values = distances_of(grid.patches, Pass::coarse);
  const std::vector<std::size_t> order = parts[0].has_coarse_pass() ? oddest_first(map) : std::vector<std::size_t>();
  const auto scored = std::max<std::size_t>(1, std::lround(style.highest_share * static_cast<double>(order.size())));
  for (std::size_t done = 0; done < order.size();) {
    const auto is_above_rest = [&](std::size_t patch) { return map.values[patch] >= map.values[order[done]]; };
    if (std::cmp_greater_equal(std::ranges::count_if(std::span(order).first(done), is_above_rest), scored)) break;
    const auto batch = std::span(order).subspan(done, std::min(order.size() - done, std::max(kExactAtOnce, scored)));
    const std::vector<float> exact = distances_of(select_rows(grid.patches, batch), Pass::exact);
    for (std::size_t i = 0; i < batch.size(); ++i) map.values[batch[i]] = exact[i];
    done += batch.size();
  }
  return {mean_of_highest(map, style.highest_share), std::move(map)};
}

class Bank final : public ImageDetector {
 public:
  Bank(Matrix points, const BankStyle& style) : patches_(std::move(points)), style_(style) {}
  void save(Writer& out) const override { patches_.points().save(out, "patches"); }
  ImageScore judge(const PatchGrid& grid, const Context& ctx) const override {
    return sight(grid, {&patches_, 1}, 1, style_, ctx);
  }
  ImageDetectorPtr taught(const PatchGrid& grid, const Context& ctx) const override {
    std::vector<std::size_t> oddest = oddest_first(judge(grid, ctx).map);
    oddest.resize((oddest.size() + 1) / 2);  // the others have near twins in the bank
    Matrix points = patches_.points();
    points.append(select_rows(grid.patches, oddest));
    return std::make_shared<Bank>(std::move(points), style_);
  }

 private:
  Patches patches_;
  BankStyle style_;
};

std::vector<View> views_of(const GoodPatches& good, std::size_t fold, std::size_t turns) {
  std::vector<View> views;
  for (std::size_t image = 0; image < good.images(); ++image) {
    for (std::size_t turn = 0; turn < turns && good.fold_of(image) == fold; ++turn) {
      // Each image starts at another angle, so that together they cover more.
      const double offset = turn == 0 ? 0 : static_cast<double>(image % 3) / 3 - 1.0 / 3;
      views.push_back(
          {image, {360 * (static_cast<double>(turn) + (turn % 2 == 0 ? 0 : offset)) / static_cast<double>(turns)}});
    }
  }
  return views;
}

double kept_of(double patches, const BankStyle& style) {
  return std::min({patches, static_cast<double>(style.most), std::max<double>(kLeastKept, style.share * patches)});
}

/// Only sketches of the candidates are held. The chosen patches are then read again.
Matrix coreset_of(const GoodPatches& good, std::size_t fold, const BankStyle& style, const Context& ctx) {
  const std::vector<View> views = views_of(good, fold, style.turns);
  const Projection sketch(good.patches(views[0]).channels(), kSketchWidth, ctx.seed);
  const std::size_t most_each = std::max(kMostCandidates, style.most / good.folds()) / views.size();
  std::vector<std::vector<std::size_t>> candidates(views.size());
  std::vector<Matrix> sketches(views.size());
  std::vector<double> counts(views.size());
  parallel_each(ctx, views.size(), [&](std::size_t v) {
    const PatchGrid grid = good.patches(views[v]);
    counts[v] = static_cast<double>(grid.patches.rows());
    candidates[v] = Random(ctx.seed, v).sample(grid.patches.rows(), most_each);
    sketches[v] = select_rows(sketch(grid.patches), candidates[v]);
  });

  Matrix all;
  std::vector<std::size_t> starts;
  double patches = 0;
  for (std::size_t v = 0; v < views.size(); ++v) {
    starts.push_back(all.rows());
    all.append(std::exchange(sketches[v], {}));
    patches += counts[v];
  }
  const auto folds = static_cast<double>(good.folds());
  const std::vector<std::size_t> chosen =
      greedy_coreset(all, static_cast<std::size_t>(std::ceil(kept_of(folds * patches, style) / folds)), ctx);

  Matrix points(chosen.size(), sketch.inputs());
  parallel_each(ctx, views.size(), [&](std::size_t v) {
    const PatchGrid grid = good.patches(views[v]);
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (chosen[c] < starts[v] || chosen[c] - starts[v] >= candidates[v].size()) continue;
      std::ranges::copy(grid.patches.row(candidates[v][chosen[c] - starts[v]]), points.row(c).begin());
    }
  });
  return points;
}

}  // namespace

FittedDetector fit_bank(const GoodPatches& good, const BankStyle& style, const Context& ctx) {
  std::vector<Patches> parts;
  for (std::size_t fold = 0; fold < good.folds(); ++fold) {
    ctx.progress("Choosing patches", static_cast<double>(fold) / static_cast<double>(good.folds()));
    parts.emplace_back(coreset_of(good, fold, style, ctx));
  }
  const std::vector<View> probes = good.probes();
  std::vector<ImageScore> held_out(probes.size());
  parallel_task(ctx, "Finding the threshold", probes.size(), [&](std::size_t p) {
    held_out[p] =
        sight(good.patches(probes[p]), parts, parts.size() > 1 ? good.fold_of(probes[p].image) : 1, style, ctx);
  });
  Matrix all;
  for (; !parts.empty(); parts.pop_back()) all.append(parts.back().points());
  return {std::make_shared<Bank>(std::move(all), style), std::move(held_out)};
}

ImageDetectorPtr load_bank(const Reader& in, const BankStyle& style, std::size_t channels) {
  return std::make_shared<Bank>(Matrix::load(in, "patches", channels), style);
}

Cost bank_cost(GridShape shape, const BankStyle& style) {
  const double patches = shape.images * shape.patches * static_cast<double>(style.turns);
  const double kept = kept_of(patches, style);
  const double search = Cost::kKernel * shape.patches * kept * shape.channels;
  const double choice = Cost::kKernel * std::min<double>(patches / kImageFolds, kMostCandidates) * kept * kSketchWidth;
  return {.fit = choice + shape.images * search, .per_row = search};
}

}  // namespace andon::methods
