// One tree, random forests (Breiman, 2001) and extremely randomised trees (Geurts et al., 2006).
#include <algorithm>
#include <cmath>

#include "methods/supervised/cart.hpp"

namespace andon::methods::forests {
namespace {

constexpr Param<int> kTrees{"trees", 200, 1, 2000, "Trees averaged."};
constexpr Param<int> kLeaf{"min_leaf", 1, 1, 10000, "Fewest rows in a leaf; raise it for noisy answers."};
constexpr Param<double> kColumns{"columns", 0, 0, 1,
                                 "Share of columns tried at a split; 0 is their root, or a third for a number."};
constexpr Param<int> kMaxRows{"max_rows", 4096, 100, 65536, "Rows per tree; more are sampled, sparing rare classes."};
constexpr Param<int> kDepth{"max_depth", 8, 1, 64, "Most splits from the root to a leaf."};
constexpr Param<int> kLoneLeaf{"min_leaf", 5, 1, 10000, "Fewest rows in a leaf."};

double columns_tried(double cols, bool number, const Params& params) {
  if (params[kColumns] > 0) return std::ceil(params[kColumns] * cols);
  return std::ceil(std::max(std::sqrt(cols), number ? cols / 3 : 0));
}

StagePtr grow(const Training& training, std::size_t count, std::size_t most_rows, bool bootstrap, Growth growth,
              const Context& ctx) {
  const BinnedColumns columns(training.rows, ctx);
  const Matrix goals = goals_of(training, 0);
  growth.leaf_weight = 1 / static_cast<float>(count);
  std::vector<Tree> trees(count);
  parallel_each(ctx, count, [&](std::size_t t) {
    Random random(ctx.seed, t);
    const std::vector<std::size_t> pool = sample_by_class(training.answers, training.classes, most_rows, random);
    std::vector<std::uint32_t> rows(pool.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = static_cast<std::uint32_t>(pool[bootstrap ? random.below(pool.size()) : i]);
    }
    trees[t] = grow_tree(columns, goals, std::move(rows), growth, random);
  });
  return tree_sum(std::move(trees), {goals.cols(), goals.cols(), training.classes > 0});
}

StagePtr fit_tree(const Training& training, const Params& params, const Context& ctx) {
  const Growth growth{.columns = training.rows.cols(),
                      .least_leaf = static_cast<std::size_t>(params[kLoneLeaf]),
                      .most_depth = static_cast<std::size_t>(params[kDepth])};
  return grow(training, 1, training.rows.rows(), false, growth, ctx);
}

template <bool kRandomCuts>
StagePtr fit_forest(const Training& training, const Params& params, const Context& ctx) {
  const Growth growth{
      .columns = static_cast<std::size_t>(columns_tried(training.rows.cols(), training.classes == 0, params)),
      .least_leaf = static_cast<std::size_t>(params[kLeaf]),
      .most_depth = kDepth.most,
      .random_cuts = kRandomCuts};
  return grow(training, params[kTrees], params[kMaxRows], !kRandomCuts, growth, ctx);
}

Cost tree_cost(Shape shape, const Params& params) {
  return {.fit = shape.rows * shape.cols * (80 + params[kDepth] * (2 + shape.outputs)),
          .per_row = 3.0 * params[kDepth]};
}

Cost forest_cost(Shape shape, const Params& params) {
  const double rows = std::min<double>(shape.rows, params[kMaxRows]);
  const double depth = std::log2(1 + rows);
  const double per_tree =
      10 * shape.rows + rows * depth * (2 + columns_tried(shape.cols, false, params)) * (4 + shape.outputs);
  return {.fit = 80 * shape.rows * shape.cols + params[kTrees] * per_tree,
          .per_row = params[kTrees] * (3 * depth + shape.outputs)};
}

Method forest(std::string_view name, std::vector<std::string_view> aliases, std::string_view summary,
              decltype(Method::fit) fit) {
  return {.name = name,
          .aliases = std::move(aliases),
          .role = Role::predictor,
          .summary = summary,
          .params = {kTrees, kLeaf, kColumns, kMaxRows},
          .cost = forest_cost,
          .fit = fit,
          .load = load_tree_sum};
}

}  // namespace

Method decision_tree() {
  return {.name = "decision_tree",
          .aliases = {"decisiontreeclassifier", "decisiontreeregressor"},
          .role = Role::predictor,
          .summary = "One tree of thresholds; quick, and rough.",
          .params = {kDepth, kLoneLeaf},
          .cost = tree_cost,
          .fit = fit_tree,
          .load = load_tree_sum};
}

Method random_forest() {
  return forest("random_forest", {"randomforestclassifier", "randomforestregressor"},
                "Averages deep trees on resampled rows; dependable among many idle columns.", fit_forest<false>);
}

Method extra_trees() {
  return forest("extra_trees", {"extratreesclassifier", "extratreesregressor"},
                "Averages deep trees with random thresholds, which gives smoother answers.", fit_forest<true>);
}

}  // namespace andon::methods::forests
