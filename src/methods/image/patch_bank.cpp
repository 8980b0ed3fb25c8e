#include "methods/image/patch_bank.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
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
// A network's many channels keep patches far enough apart for integers to find the nearest. A filter bank's do not.
constexpr std::size_t kLeastForIntegers = 256;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

class Patches {
 public:
  explicit Patches(Matrix points) : points_(std::move(points)) {
    std::vector<float> norms(points_.rows());
    for (std::size_t i = 0; i < norms.size(); ++i) norms[i] = static_cast<float>(squared_norm(points_.row(i)));
    if (points_.cols() >= kLeastForIntegers) {
      panels_.emplace<kernels::IntegerPanels>(points_, -2, norms, kInfinity);
    } else {
      panels_.emplace<kernels::Panels>(points_, -2, norms, kInfinity);
    }
  }

  const Matrix& points() const { return points_; }

  /// Products find each query's nearest, whose distance is then computed directly.
  void lower(MatrixView queries, std::span<float> distances, const Context& ctx) const {
    const std::size_t block = std::clamp<std::size_t>(kQueryFloats / queries.cols / 12, 1, 22) * 12;
    parallel_blocks(ctx, queries.rows, block, [&](std::size_t begin, std::size_t end) {
      const std::vector<std::uint32_t> nearest = nearest_to(queries.slice(begin, end));
      for (std::size_t i = begin; i < end; ++i) {
        distances[i] =
            std::min(distances[i], std::sqrt(squared_distance(queries.row(i), points_.row(nearest[i - begin]))));
      }
    });
  }

 private:
  std::vector<std::uint32_t> nearest_to(MatrixView queries) const {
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

  Matrix points_;
  std::variant<kernels::Panels, kernels::IntegerPanels> panels_;
};

ImageScore sight(const PatchGrid& grid, std::span<const Patches> parts, std::size_t skipped, const BankStyle& style,
                 const Context& ctx) {
  Picture map(grid.width, grid.height);
  std::ranges::fill(map.values, kInfinity);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (part != skipped) parts[part].lower(grid.patches, map.values, ctx);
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
    const Picture map = judge(grid, ctx).map;
    std::vector<std::size_t> oddest(map.values.size());
    std::iota(oddest.begin(), oddest.end(), 0);
    std::ranges::stable_sort(oddest, std::greater{}, [&](std::size_t patch) { return map.values[patch]; });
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
