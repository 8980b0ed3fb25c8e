#include "methods/table/isolation_forest.hpp"

#include <array>

#include "methods/table/envelope.hpp"
#include "methods/table/isolation_tree.hpp"

namespace andon::methods {
namespace {

using kernels::kTreeBlock;

constexpr std::size_t kMostAddends = std::size_t{1} << 27U;

// A tree's structs are made of four-byte fields, and are saved as words.
template <class T>
std::span<const std::uint32_t> words_of(const std::vector<T>& items) {
  return {reinterpret_cast<const std::uint32_t*>(items.data()), items.size() * sizeof(T) / sizeof(std::uint32_t)};
}

class ForestScorer final : public Scorer {
 public:
  ForestScorer(std::vector<IsolationTree> trees, std::size_t samples, std::size_t width, Envelope envelope,
               const Params& params)
      : trees_(std::move(trees)),
        samples_(samples),
        width_(width),
        beyond_(static_cast<float>(params[kForestBeyond])),
        envelope_(std::move(envelope)) {
    for (const IsolationTree& tree : trees_) most_sums_ = std::max(most_sums_, tree.addends.size() / width_);
  }

  void save(Writer& out) const override {
    out.count("samples", samples_);
    envelope_.save(out);
    for (const IsolationTree& tree : trees_) {
      Writer saved = out.append("trees");
      saved.array("splits", words_of(tree.splits));
      saved.array("leaves", words_of(tree.leaves));
      if (width_ > 1) saved.array("addends", words_of(tree.addends));
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 2 * kTreeBlock, [&](std::size_t begin, std::size_t end) {
      // Vectors that straddle cache lines load at half the speed.
      struct alignas(64) Column {
        float values[kTreeBlock];
      };
      std::vector<Column> scratch(rows.cols + most_sums_);
      for (; begin < end; begin += kTreeBlock) {
        score_block(rows.slice(begin, std::min(end, begin + kTreeBlock)), reinterpret_cast<float*>(scratch.data()),
                    &evidence.score[begin], evidence.blame.row(begin).data());
      }
    });
    return evidence;
  }

  void score_block(MatrixView rows, float* columns, float* scores, float* blame) const {
    for (std::size_t j = 0; j < rows.cols; ++j) {
      for (std::size_t i = 0; i < rows.rows; ++i) columns[j * kTreeBlock + i] = rows(i, j);
    }
    float* sums = columns + rows.cols * kTreeBlock;
    std::array<std::int32_t, kTreeBlock> leaves{};
    std::array<float, kTreeBlock> depths{};
    for (const IsolationTree& tree : trees_) {
      if (width_ > 1) kernels::combine_columns(columns, tree.addends, width_, sums);
      kernels::find_leaves(width_ > 1 ? sums : columns, tree.splits, leaves.data());
      for (std::size_t i = 0; i < rows.rows; ++i) {
        const IsolationTree::Leaf leaf = tree.leaves[leaves[i]];
        depths[i] += leaf.depth;
        blame[i * rows.cols + leaf.column] += leaf.cut;
      }
    }
    const auto trees = static_cast<float>(trees_.size());
    const float usual_depth = trees * expected_depth(samples_);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      const float outside = envelope_.total_excess(rows.row(i));
      scores[i] = std::exp2(-depths[i] / usual_depth);
      if (outside == 0) continue;
      scores[i] += beyond_ * std::log1p(outside);
      for (std::size_t j = 0; j < rows.cols; ++j) blame[i * rows.cols + j] += trees * envelope_.excess(j, rows(i, j));
    }
  }

  std::vector<IsolationTree> trees_;
  std::size_t samples_;
  std::size_t width_;
  float beyond_;
  std::size_t most_sums_ = 0;
  Envelope envelope_;
};

IsolationTree load_tree(const Reader& in, std::size_t width, std::size_t inputs) {
  IsolationTree tree{in.array<kernels::Split>("splits")};
  tree.leaves = in.array<IsolationTree::Leaf>("leaves", tree.splits.size() + 1);
  if (width > 1) tree.addends = in.array<kernels::Addend>("addends", tree.splits.size() * width);
  const std::size_t readable = width > 1 ? tree.splits.size() : inputs;
  for (const kernels::Split& split : tree.splits) {
    Reader::require(split.column < readable && static_cast<std::size_t>(split.right_leaf) < tree.leaves.size(),
                    "splits");
  }
  for (const IsolationTree::Leaf& leaf : tree.leaves) Reader::require(leaf.column < inputs, "leaves");
  for (const kernels::Addend& addend : tree.addends) Reader::require(addend.column < inputs, "addends");
  return tree;
}

}  // namespace

StagePtr fit_isolation_forest(const Training& training, const Params& params, std::size_t width, const Context& ctx) {
  const std::size_t samples = std::min<std::size_t>(params[kForestSamples], training.rows.rows());
  if (samples < 2) throw Error(ErrorCode::fit_failed, "One healthy row cannot be split", "Give more healthy rows");
  width = std::min(width, training.rows.cols());
  require_at_most(kForestTrees, params[kForestTrees], kMostAddends / (samples * width), "such large trees");
  std::vector<IsolationTree> trees(params[kForestTrees]);
  parallel_each(ctx, trees.size(), [&](std::size_t t) {
    trees[t] = grow_isolation_tree(training.rows, samples, width, Random(ctx.seed, t));
  });
  return std::make_shared<ForestScorer>(std::move(trees), samples, width, Envelope(training.rows, ctx), params);
}

StagePtr load_isolation_forest(const Reader& in, const Params& params, std::size_t width, std::size_t inputs) {
  width = std::min(width, inputs);
  std::vector<IsolationTree> trees;
  for (const Reader& saved : in.list("trees")) trees.push_back(load_tree(saved, width, inputs));
  Reader::require(!trees.empty(), "trees");
  const std::size_t samples = in.count("samples", kForestSamples.most);
  Reader::require(samples >= 2, "samples");
  return std::make_shared<ForestScorer>(std::move(trees), samples, width, Envelope(in, inputs), params);
}

Cost isolation_forest_cost(Shape shape, const Params& params, double width) {
  const double samples = std::min<double>(params[kForestSamples], shape.rows);
  width = std::min(width, shape.cols);
  return {.fit = params[kForestTrees] * (10 * width * samples * std::log2(samples) + 5 * shape.cols) +
                 shape.rows * shape.cols,
          .per_row = params[kForestTrees] * (2 + width * samples / 64) + 3 * shape.cols};
}

}  // namespace andon::methods
