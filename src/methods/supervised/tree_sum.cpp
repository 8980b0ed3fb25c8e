#include "methods/supervised/tree_sum.hpp"

#include <algorithm>
#include <array>

namespace andon::methods {
namespace {

constexpr float kCaution = 0.005F;
constexpr std::size_t kAbreast = 8;  // rows that descend together, so that their loads overlap

class TreeSum final : public Predictor {
 public:
  TreeSum(std::vector<Tree> trees, TreeLayout layout) : trees_(std::move(trees)), layout_(layout) {}

  std::size_t outputs() const override { return layout_.outputs; }

  Matrix predict(MatrixView rows, const Context& ctx) const override {
    Matrix sums(rows.rows, outputs());
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t t = 0; t < trees_.size(); ++t) {
        const std::size_t output = t * layout_.leaf_values % outputs();
        for (std::size_t i = begin; i < end; i += kAbreast) {
          add(trees_[t], rows.slice(i, std::min(i + kAbreast, end)), &sums(i, output));
        }
      }
    });
    if (!layout_.shares) return sums;
    for (float& sum : sums.values()) sum = margin_of_share(sum, kCaution);
    return sums;
  }

  void save(Writer& out) const override {
    out.count("outputs", layout_.outputs);
    out.count("leaf_values", layout_.leaf_values);
    out.count("shares", layout_.shares ? 1 : 0);
    std::vector<std::uint32_t> sizes;  // per tree, of its nodes and its values
    std::vector<std::uint32_t> columns;
    std::vector<std::uint32_t> lefts;
    std::vector<float> thresholds;
    std::vector<float> values;
    for (const Tree& tree : trees_) {
      sizes.push_back(static_cast<std::uint32_t>(tree.nodes.size()));
      sizes.push_back(static_cast<std::uint32_t>(tree.values.size()));
      for (const Tree::Node& node : tree.nodes) {
        columns.push_back(node.column);
        thresholds.push_back(node.threshold);
        lefts.push_back(node.left);
      }
      values.insert(values.end(), tree.values.begin(), tree.values.end());
    }
    out.array("sizes", sizes);
    out.array("columns", columns);
    out.array("thresholds", thresholds);
    out.array("lefts", lefts);
    out.array("values", values);
  }

 private:
  void add(const Tree& tree, MatrixView rows, float* sums) const {
    std::array<std::uint32_t, kAbreast> at{};
    for (std::uint32_t descending = 1; descending != 0;) {
      descending = 0;
      for (std::size_t i = 0; i < rows.rows; ++i) {
        const Tree::Node& node = tree.nodes[at[i]];
        // Masks in place of branches, which would be mispredicted at every leaf.
        const std::uint32_t inner = node.left == 0 ? 0 : ~0U;
        const std::uint32_t next =
            node.left + static_cast<std::uint32_t>(rows(i, node.column & inner) >= node.threshold);
        at[i] = (next & inner) | (at[i] & ~inner);
        descending |= inner;
      }
    }
    for (std::size_t i = 0; i < rows.rows; ++i) {
      const float* leaf = &tree.values[tree.nodes[at[i]].column];
      for (std::size_t k = 0; k < layout_.leaf_values; ++k) sums[i * outputs() + k] += leaf[k];
    }
  }

  std::vector<Tree> trees_;
  TreeLayout layout_;
};

}  // namespace

PredictorPtr tree_sum(std::vector<Tree> trees, TreeLayout layout) {
  return std::make_shared<TreeSum>(std::move(trees), layout);
}

StagePtr load_tree_sum(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  const TreeLayout layout{in.count("outputs", kMostClasses), in.count("leaf_values"), in.count("shares") > 0};
  Reader::require(layout.outputs > 0 && (layout.leaf_values == 1 || layout.leaf_values == layout.outputs), "outputs");
  const auto sizes = in.array<std::uint32_t>("sizes");
  const auto columns = in.array<std::uint32_t>("columns");
  const auto thresholds = in.array<float>("thresholds", columns.size());
  const auto lefts = in.array<std::uint32_t>("lefts", columns.size());
  const auto values = in.array<float>("values");
  require_finite(values, "values");
  Reader::require(!sizes.empty() && sizes.size() % 2 == 0, "sizes");

  std::vector<Tree> trees;
  std::size_t node = 0;
  std::span<const float> unread = values;
  for (std::size_t t = 0; t < sizes.size(); t += 2) {
    const std::size_t count = sizes[t];
    Reader::require(count > 0 && count <= columns.size() - node && sizes[t + 1] <= unread.size(), "sizes");
    Tree& tree = trees.emplace_back(Tree{.values = {unread.begin(), unread.begin() + sizes[t + 1]}});
    unread = unread.subspan(sizes[t + 1]);
    for (std::size_t n = 0; n < count; ++n, ++node) {
      const std::size_t left = lefts[node];
      Reader::require(left == 0 ? columns[node] + layout.leaf_values <= tree.values.size()
                                : columns[node] < inputs && left > n && left + 1 < count,
                      "lefts");
      tree.nodes.push_back({columns[node], thresholds[node], lefts[node]});
    }
  }
  Reader::require(node == columns.size() && unread.empty(), "sizes");
  return tree_sum(std::move(trees), layout);
}

}  // namespace andon::methods
