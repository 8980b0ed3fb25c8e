#include "methods/table/isolation_tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace andon::methods {
namespace {

using Leaf = IsolationTree::Leaf;
using Sample = std::span<std::size_t>;

class IsolationGrower {
 public:
  IsolationGrower(MatrixView rows, std::size_t samples, std::size_t width, Random random)
      : random_(random),
        rows_(rows),
        sample_(random_.sample(rows.rows, samples)),
        width_(width),
        most_depth_(static_cast<float>(std::bit_width(sample_.size() - 1))),
        columns_(random_.sample(rows.cols, rows.cols)),
        values_(sample_.size()),
        right_(sample_.size()) {}

  IsolationTree grow() && {
    grow(sample_, {0, 0, 0}, rows_.cols);
    return std::move(tree_);
  }

 private:
  struct Range {
    float least = INFINITY;
    float most = -INFINITY;
  };

  template <class Value>
  static Range range_of(std::size_t count, Value value) {
    Range range;
    for (std::size_t i = 0; i < count; ++i) range = {std::min(range.least, value(i)), std::max(range.most, value(i))};
    return range;
  }

  /// The first `candidates` of columns_ are not yet known to be constant here.
  void grow(Sample sample, Leaf leaf, std::size_t candidates) {
    if (sample.size() > 1 && leaf.depth < most_depth_) {
      const Range range = choose_direction(sample, candidates);
      if (range.least < range.most) return split(sample, leaf, candidates, range);
    }
    leaf.depth += expected_depth(sample.size());
    tree_.leaves.push_back(leaf);
  }

  /// Sets direction_ from columns that vary here, and values_ to each row's place along it.
  Range choose_direction(Sample sample, std::size_t& candidates) {
    constexpr float kLeastRange = 1e-20F;  // so that weights stay finite
    direction_.clear();
    while (direction_.size() < std::min(width_, candidates)) {
      std::size_t& column = columns_[direction_.size() + random_.below(candidates - direction_.size())];
      const auto [least, most] = range_of(sample.size(), [&](std::size_t i) { return rows_(sample[i], column); });
      if (least == most) {
        std::swap(column, columns_[--candidates]);
        continue;
      }
      const float weight = width_ == 1 ? 1 : static_cast<float>(random_.normal()) / std::max(kLeastRange, most - least);
      direction_.push_back({static_cast<std::uint32_t>(column), weight});
      if (width_ > 1) std::swap(column, columns_[direction_.size() - 1]);
    }
    for (std::size_t i = 0; i < sample.size(); ++i) {
      values_[i] = 0;
      for (const auto [column, weight] : direction_) values_[i] += weight * rows_(sample[i], column);
    }
    return range_of(sample.size(), [&](std::size_t i) { return values_[i]; });
  }

  void split(Sample sample, Leaf leaf, std::size_t candidates, Range range) {
    const float threshold = std::max(std::lerp(range.least, range.most, static_cast<float>(random_.uniform())),
                                     std::nextafter(range.least, range.most));
    const std::size_t lefts = partition(sample, threshold);
    const std::uint32_t column = most_telling(sample, lefts);
    const std::size_t index = tree_.splits.size();
    const auto next_leaf = [&] { return static_cast<std::int32_t>(tree_.leaves.size()); };
    const auto descend = [&](Sample side) {
      const float cut = std::log(static_cast<float>(sample.size()) / static_cast<float>(side.size()));
      grow(side, cut > leaf.cut ? Leaf{leaf.depth + 1, column, cut} : Leaf{leaf.depth + 1, leaf.column, leaf.cut},
           candidates);
    };
    tree_.splits.push_back({width_ == 1 ? column : static_cast<std::uint32_t>(index), threshold, next_leaf(), 0});
    if (width_ > 1) {
      direction_.resize(width_);
      tree_.addends.insert(tree_.addends.end(), direction_.begin(), direction_.end());
    }
    descend(sample.first(lefts));
    tree_.splits[index].right_leaf = next_leaf();
    descend(sample.subspan(lefts));
  }

  /// Without branches, which could not be predicted. Returns how many rows are below.
  std::size_t partition(Sample sample, float threshold) {
    std::size_t lefts = 0;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[lefts] = right_[i - lefts] = sample[i];
      lefts += static_cast<std::size_t>(values_[i] < threshold);
    }
    std::copy_n(right_.begin(), sample.size() - lefts, sample.subspan(lefts).begin());
    return lefts;
  }

  /// The column of direction_ that does most to set the two sides' means apart.
  std::uint32_t most_telling(Sample sample, std::size_t lefts) const {
    if (direction_.size() == 1) return direction_[0].column;
    const auto mean = [&](Sample side, std::size_t column) {
      float sum = 0;
      for (const std::size_t row : side) sum += rows_(row, column);
      return sum / static_cast<float>(side.size());
    };
    std::pair<float, std::uint32_t> best{-INFINITY, 0};
    for (const auto [column, weight] : direction_) {
      best =
          std::max(best, {weight * (mean(sample.subspan(lefts), column) - mean(sample.first(lefts), column)), column});
    }
    return best.second;
  }

  Random random_;
  MatrixView rows_;
  std::vector<std::size_t> sample_;
  std::size_t width_;
  float most_depth_;
  std::vector<std::size_t> columns_;
  std::vector<kernels::Addend> direction_;
  std::vector<float> values_;
  std::vector<std::size_t> right_;
  IsolationTree tree_;
};

}  // namespace

IsolationTree grow_isolation_tree(MatrixView rows, std::size_t samples, std::size_t width, Random random) {
  return IsolationGrower(rows, samples, width, random).grow();
}

float expected_depth(std::size_t count) {
  if (count <= 2) return count == 2 ? 1 : 0;
  const auto n = static_cast<double>(count);
  return static_cast<float>(2 * (std::log(n - 1) + std::numbers::egamma) - 2 * (n - 1) / n);
}

}  // namespace andon::methods
