// Gradient boosting on XGBoost (Chen and Guestrin, 2016), one output at a time. Only its trees are kept.
#include <fmt/core.h>
#include <xgboost/c_api.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "methods/supervised/tree_sum.hpp"

namespace andon::methods::boosting {
namespace {

constexpr Param<int> kRounds{"rounds", 120, 1, 5000, "Trees, each fitted to what the earlier ones missed."};
constexpr Param<int> kDepth{"max_depth", 5, 1, 12, "Most splits from a tree's root to a leaf."};
constexpr Param<double> kRate{"learning_rate", 0.1, 0.001, 1, "How much of each tree is added."};
constexpr Param<double> kSample{"subsample", 0.7, 0.1, 1, "Share of the rows, and of the columns, that a tree sees."};
constexpr std::size_t kExactRows = 1000;  // below which sorting is quicker than histograms
constexpr double kMostCells = 1 << 22U;

using Handle = std::unique_ptr<void, int (*)(void*)>;

void check(int status) {
  if (status == 0) return;
  const std::string_view message = XGBGetLastError();
  throw Error(ErrorCode::fit_failed, fmt::format("XGBoost failed: {}", message.substr(0, message.find('\n'))), "");
}

/// Per column. With many columns, scanning the bins takes far longer than filling them.
int bins_for(double cols) { return static_cast<int>(std::clamp(8192 / cols, 32.0, 256.0)); }

Tree copied(const nlohmann::json& theirs) {
  const auto lefts = theirs.at("left_children").get<std::vector<int>>();
  const auto rights = theirs.at("right_children").get<std::vector<int>>();
  const auto columns = theirs.at("split_indices").get<std::vector<std::uint32_t>>();
  const auto numbers = theirs.at("split_conditions").get<std::vector<float>>();  // a leaf's is its value
  Tree tree;
  std::vector<int> queue{0};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int node = queue[next];
    if (lefts.at(node) < 0) {
      tree.nodes.push_back({static_cast<std::uint32_t>(tree.values.size())});
      tree.values.push_back(numbers.at(node));
    } else {
      tree.nodes.push_back({columns.at(node), numbers.at(node), static_cast<std::uint32_t>(queue.size())});
      queue.insert(queue.end(), {lefts[node], rights.at(node)});
    }
  }
  return tree;
}

/// On one thread, since XGBoost's sums depend on how many there are.
std::vector<Tree> boost(const Training& training, std::span<const float> goals, const Params& params,
                        const Context& ctx) {
  check(XGBSetGlobalConfig(R"({"verbosity": 0})"));
  DMatrixHandle rows = nullptr;
  check(XGDMatrixCreateFromMat_omp(training.rows.values().data(), goals.size(), training.rows.cols(), NAN, &rows, 1));
  const Handle owned_rows(rows, XGDMatrixFree);
  BoosterHandle booster = nullptr;
  check(XGBoosterCreate(&rows, 1, &booster));
  const Handle owned_booster(booster, XGBoosterFree);

  const auto set = [&](const char* name, const auto& value) {
    check(XGBoosterSetParam(booster, name, fmt::format("{}", value).c_str()));
  };
  const bool number = training.classes == 0;
  set("nthread", 1);
  set("seed", ctx.seed % INT32_MAX);
  set("objective", number ? "reg:squarederror" : "binary:logistic");
  set("base_score", number ? 0 : 0.5);
  set("min_child_weight", number ? 3 : 0.25);  // the usual 1 would leave a rare class without a leaf of its own
  set("tree_method", goals.size() < kExactRows ? "exact" : "hist");
  set("max_bin", bins_for(training.rows.cols()));
  set("max_depth", params[kDepth]);
  set("eta", params[kRate]);
  set("subsample", params[kSample]);
  set("colsample_bytree", std::max(params[kSample], std::min(1.0, 3.0 / static_cast<double>(training.rows.cols()))));
  check(XGDMatrixSetFloatInfo(rows, "label", goals.data(), goals.size()));
  for (int round = 0; round < params[kRounds]; ++round) {
    ctx.throw_if_cancelled();
    check(XGBoosterUpdateOneIter(booster, round, rows));
  }

  bst_ulong size = 0;
  const char* text = nullptr;
  check(XGBoosterSaveModelToBuffer(booster, R"({"format": "json"})", &size, &text));
  const auto model = nlohmann::json::parse(text, text + size);
  std::vector<Tree> trees;
  for (const auto& tree : model.at("learner").at("gradient_booster").at("model").at("trees")) {
    trees.push_back(copied(tree));
  }
  return trees;
}

double most_rows(double cols) { return std::max(kMostCells / cols, 1024.0); }

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Training sample = sample_examples(training, static_cast<std::size_t>(most_rows(training.rows.cols())), ctx);
  const Matrix goals = goals_of(sample, 0);
  std::vector<Tree> trees(params[kRounds] * goals.cols());
  parallel_each(ctx, goals.cols(), [&](std::size_t k) {
    const Matrix own({goals.values().data() + k, goals.rows(), 1, goals.cols()});
    std::size_t round = 0;
    for (Tree& tree : boost(sample, own.values(), params, ctx)) trees.at(round++ * goals.cols() + k) = std::move(tree);
  });
  return tree_sum(std::move(trees), {.outputs = goals.cols()});
}

Cost cost(Shape shape, const Params& params) {
  const double rows = std::min(shape.rows, most_rows(shape.cols));
  const double scans = std::min<double>(rows * params[kDepth], std::exp2(params[kDepth] + 1) * bins_for(shape.cols));
  const double per_tree = 1e5 + 60 * rows + shape.cols * (0.6 * rows * params[kDepth] + 4 * scans);
  return {.fit = shape.outputs * (100 * rows * shape.cols + params[kRounds] * per_tree),
          .per_row = 3 * shape.outputs * params[kRounds] * params[kDepth]};
}

}  // namespace

Method boosting() {
  return {.name = "boosting",
          .aliases = {"gradientboostingclassifier", "gradientboostingregressor", "histgradientboostingclassifier",
                      "histgradientboostingregressor", "xgbclassifier", "xgbregressor", "xgboost"},
          .role = Role::predictor,
          .summary = "Adds shallow trees that each correct the last; strongest with thousands of rows.",
          .params = {kRounds, kDepth, kRate, kSample},
          .cost = cost,
          .fit = fit,
          .load = load_tree_sum};
}

}  // namespace andon::methods::boosting
