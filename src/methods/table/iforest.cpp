// Isolation forest (Liu, Ting and Zhou, 2008), plus a term for values outside the healthy range.
#include <array>
#include <bit>
#include <numbers>

#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/kernels.hpp"
#include "numeric/random.hpp"

namespace andon::methods {
namespace {

using kernels::kTreeBlock;
using kernels::Split;

constexpr Param<int> kTrees{"trees", 100, 1, 5000, "Trees in the forest."};
constexpr Param<int> kSamples{"samples", 256, 2, 8192, "Healthy rows that each tree is grown on."};
constexpr float kExcessWeight = 0.1F;

struct Leaf {
  float depth;
  // The split on the way here that cut off the largest share of the rows, and the logarithm of that cut.
  std::uint32_t column;
  float cut;
};

struct Tree {
  std::vector<Split> splits;
  std::vector<Leaf> leaves;
};

/// The mean depth at which a search among `count` rows ends: c(n) in the paper.
float expected_depth(std::size_t count) {
  if (count <= 2) return count == 2 ? 1 : 0;
  const auto n = static_cast<double>(count);
  return static_cast<float>(2 * (std::log(n - 1) + std::numbers::egamma) - 2 * (n - 1) / n);
}

class Grower {
 public:
  Grower(MatrixView rows, Random random) : rows_(rows), random_(random) {}

  Tree grow(std::size_t samples) && {
    std::vector<std::size_t> sample = random_.sample(rows_.rows, samples);
    most_depth_ = static_cast<float>(std::bit_width(sample.size() - 1));
    columns_ = random_.sample(rows_.cols, rows_.cols);
    grow(sample, {0, 0, 0}, rows_.cols);
    return std::move(tree_);
  }

 private:
  /// The first `candidates` of columns_ are not yet known to be constant here.
  void grow(std::span<std::size_t> sample, Leaf leaf, std::size_t candidates) {
    while (sample.size() > 1 && leaf.depth < most_depth_ && candidates > 0) {
      std::size_t& column = columns_[random_.below(candidates)];
      const auto value = [&](std::size_t row) { return rows_(row, column); };
      const auto [lowest, highest] = std::ranges::minmax(sample, {}, value);
      if (value(lowest) < value(highest)) return split(sample, leaf, candidates, column, value(lowest), value(highest));
      std::swap(column, columns_[--candidates]);
    }
    leaf.depth += expected_depth(sample.size());
    tree_.leaves.push_back(leaf);
  }

  void split(std::span<std::size_t> sample, Leaf leaf, std::size_t candidates, std::size_t column, float least,
             float most) {
    const float threshold =
        std::max(std::lerp(least, most, static_cast<float>(random_.uniform())), std::nextafter(least, most));
    const auto right = std::ranges::partition(sample, [&](std::size_t row) { return rows_(row, column) < threshold; });
    const std::size_t index = tree_.splits.size();
    const auto next_leaf = [&] { return static_cast<std::int32_t>(tree_.leaves.size()); };
    const auto descend = [&](std::span<std::size_t> side) {
      const float cut = std::log(static_cast<float>(sample.size()) / static_cast<float>(side.size()));
      grow(side,
           cut > leaf.cut ? Leaf{leaf.depth + 1, static_cast<std::uint32_t>(column), cut}
                          : Leaf{leaf.depth + 1, leaf.column, leaf.cut},
           candidates);
    };
    tree_.splits.push_back({static_cast<std::uint32_t>(column), threshold, next_leaf(), 0});
    descend(sample.first(sample.size() - right.size()));
    tree_.splits[index].right_leaf = next_leaf();
    descend(sample.last(right.size()));
  }

  MatrixView rows_;
  Random random_;
  float most_depth_ = 0;
  std::vector<std::size_t> columns_;
  Tree tree_;
};

// Both structs are made of four-byte fields, and are saved as words.
template <class T>
std::span<const std::uint32_t> words_of(const std::vector<T>& items) {
  return {reinterpret_cast<const std::uint32_t*>(items.data()), items.size() * sizeof(T) / sizeof(std::uint32_t)};
}

class ForestScorer final : public Scorer {
 public:
  ForestScorer(std::vector<Tree> trees, std::size_t samples, Envelope envelope)
      : trees_(std::move(trees)), samples_(samples), envelope_(std::move(envelope)) {}

  void save(Writer& out) const override {
    out.count("samples", samples_);
    envelope_.save(out);
    for (const Tree& tree : trees_) {
      Writer saved = out.append("trees");
      saved.array("splits", words_of(tree.splits));
      saved.array("leaves", words_of(tree.leaves));
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, kTreeBlock, [&](std::size_t begin, std::size_t end) {
      score_block(rows.slice(begin, end), &evidence.score[begin], evidence.blame.row(begin).data());
    });
    return evidence;
  }

  void score_block(MatrixView rows, float* scores, float* blame) const {
    std::vector<float> columns(rows.cols * kTreeBlock);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) columns[j * kTreeBlock + i] = rows(i, j);
    }
    std::array<std::int32_t, kTreeBlock> leaves{};
    for (const Tree& tree : trees_) {
      kernels::find_leaves(columns.data(), tree.splits, leaves.data());
      for (std::size_t i = 0; i < rows.rows; ++i) {
        const Leaf& leaf = tree.leaves[leaves[i]];
        scores[i] += leaf.depth;
        blame[i * rows.cols + leaf.column] += leaf.cut;
      }
    }
    const auto trees = static_cast<float>(trees_.size());
    const float usual_depth = trees * expected_depth(samples_);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float outside = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float excess = envelope_.excess(j, rows(i, j));
        outside += excess;
        blame[i * rows.cols + j] += trees * excess;
      }
      scores[i] = std::exp2(-scores[i] / usual_depth) + kExcessWeight * std::log1p(outside);
    }
  }

  std::vector<Tree> trees_;
  std::size_t samples_;
  Envelope envelope_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t samples = std::min<std::size_t>(params[kSamples], training.rows.rows());
  if (samples < 2) throw Error(ErrorCode::fit_failed, "One healthy row cannot be split", "Give more healthy rows");
  std::vector<Tree> trees(params[kTrees]);
  parallel_each(ctx, trees.size(),
                [&](std::size_t t) { trees[t] = Grower(training.rows, Random(ctx.seed, t)).grow(samples); });
  return std::make_shared<ForestScorer>(std::move(trees), samples, Envelope(training.rows));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  std::vector<Tree> trees;
  for (const Reader& saved : in.list("trees")) {
    Tree tree{saved.array<Split>("splits")};
    tree.leaves = saved.array<Leaf>("leaves", tree.splits.size() + 1);
    for (const Split& split : tree.splits) {
      Reader::require(split.column < inputs && static_cast<std::size_t>(split.right_leaf) < tree.leaves.size(),
                      "splits");
    }
    for (const Leaf& leaf : tree.leaves) Reader::require(leaf.column < inputs, "leaves");
    trees.push_back(std::move(tree));
  }
  Reader::require(!trees.empty(), "trees");
  const std::size_t samples = in.count("samples", kSamples.most);
  Reader::require(samples >= 2, "samples");
  return std::make_shared<ForestScorer>(std::move(trees), samples, Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const double samples = std::min<double>(params[kSamples], shape.rows);
  return {.fit = params[kTrees] * (10 * samples * std::log2(samples) + 5 * shape.cols) + shape.rows * shape.cols,
          .per_row = params[kTrees] * (2 + samples / 64) + 3 * shape.cols};
}

}  // namespace

Method iforest() {
  return {.name = "iforest",
          .aliases = {"isolation_forest", "isolationforest"},
          .summary = "Flags rows that a few random cuts set apart; quick, and tolerant of long tails.",
          .params = {kTrees, kSamples},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
