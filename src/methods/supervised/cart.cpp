#include "methods/supervised/cart.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace andon::methods {
namespace {

constexpr std::size_t kBins = BinnedColumns::kBins;

class Grower {
 public:
  Grower(const BinnedColumns& columns, const Matrix& goals, const Growth& growth, Random& random)
      : columns_(columns),
        goals_(goals),
        growth_(growth),
        random_(random),
        order_(columns.size()),
        sums_(kBins * goals.cols()),
        total_(goals.cols()),
        below_(goals.cols()) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  Tree grow(std::span<std::uint32_t> rows) && {
    tree_.nodes.emplace_back();
    grow(0, rows, 0);
    return std::move(tree_);
  }

 private:
  struct Cut {
    double merit = -1;  // the sum over both sides of squared totals over counts
    std::size_t column = 0;
    std::size_t low_bin = 0;
    std::size_t high_bin = 0;
  };

  void grow(std::size_t node, std::span<std::uint32_t> rows, std::size_t depth) {
    std::ranges::fill(total_, 0);
    bool pure = true;
    for (const std::uint32_t row : rows) {
      for (std::size_t k = 0; k < total_.size(); ++k) {
        total_[k] += goals_(row, k);
        pure = pure && goals_(row, k) == goals_(rows[0], k);
      }
    }
    const Cut cut =
        pure || depth == growth_.most_depth || rows.size() < 2 * growth_.least_leaf ? Cut() : best_cut(rows);
    if (cut.merit < 0) {
      tree_.nodes[node].column = static_cast<std::uint32_t>(tree_.values.size());
      for (const double sum : total_) {
        tree_.values.push_back(growth_.leaf_weight * static_cast<float>(sum / static_cast<double>(rows.size())));
      }
      return;
    }
    const std::size_t left = tree_.nodes.size();
    tree_.nodes[node] = {static_cast<std::uint32_t>(cut.column),
                         columns_.between(cut.column, cut.low_bin, cut.high_bin), static_cast<std::uint32_t>(left)};
    tree_.nodes.resize(left + 2);
    const std::vector<std::uint8_t>& bins = columns_.bins(cut.column);
    std::size_t below = 0;
    for (std::uint32_t& row : rows) {
      const bool low = bins[row] <= cut.low_bin;
      std::swap(row, rows[below]);
      below += static_cast<std::size_t>(low);
    }
    grow(left, rows.first(below), depth + 1);
    grow(left + 1, rows.subspan(below), depth + 1);
  }

  Cut best_cut(std::span<const std::uint32_t> rows) {
    Cut best;
    for (std::size_t drawn = 0, tried = 0; drawn < order_.size() && tried < growth_.columns; ++drawn) {
      std::swap(order_[drawn], order_[drawn + random_.below(order_.size() - drawn)]);
      count(order_[drawn], rows);
      if (filled_.size() > 1) ++tried;
      scan(order_[drawn], rows.size(), best);
    }
    return best;
  }

  void count(std::size_t column, std::span<const std::uint32_t> rows) {
    const std::uint8_t* bins = columns_.bins(column).data();
    const std::size_t width = total_.size();
    std::array<std::uint64_t, kBins / 64> marks{};
    for (const std::uint32_t row : rows) {
      const std::size_t bin = bins[row];
      marks[bin / 64] |= std::uint64_t{1} << (bin % 64);
      ++counts_[bin];
      for (std::size_t k = 0; k < width; ++k) sums_[bin * width + k] += goals_(row, k);
    }
    filled_.clear();
    for (std::size_t word = 0; word < marks.size(); ++word) {
      for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
        filled_.push_back(64 * word + std::countr_zero(bits));
      }
    }
  }

  /// Also empties the bins again.
  void scan(std::size_t column, std::size_t rows, Cut& best) {
    const std::size_t width = total_.size();
    const std::size_t only = growth_.random_cuts && filled_.size() > 1 ? random_.below(filled_.size() - 1) : 0;
    std::ranges::fill(below_, 0);
    for (std::size_t f = 0, count = 0; f < filled_.size(); ++f) {
      const std::size_t bin = filled_[f];
      count += std::exchange(counts_[bin], 0);
      double low = 0;
      double high = 0;
      for (std::size_t k = 0; k < width; ++k) {
        below_[k] += std::exchange(sums_[bin * width + k], 0);
        low += below_[k] * below_[k];
        high += (total_[k] - below_[k]) * (total_[k] - below_[k]);
      }
      if (std::min(count, rows - count) < growth_.least_leaf || (growth_.random_cuts && f != only)) continue;
      const double merit = low / static_cast<double>(count) + high / static_cast<double>(rows - count);
      if (merit > best.merit) best = {merit, column, bin, filled_[f + 1]};
    }
  }

  const BinnedColumns& columns_;
  const Matrix& goals_;
  const Growth& growth_;
  Random& random_;
  Tree tree_;
  std::vector<std::size_t> order_;
  std::array<std::uint32_t, kBins> counts_{};
  std::vector<double> sums_;  // per bin and goal
  std::vector<std::size_t> filled_;
  std::vector<double> total_;
  std::vector<double> below_;
};

}  // namespace

BinnedColumns::BinnedColumns(MatrixView rows, const Context& ctx) : bins_(rows.cols), extents_(rows.cols) {
  parallel_each(ctx, rows.cols, [&](std::size_t j) {
    std::vector<std::pair<float, std::uint32_t>> sorted(rows.rows);
    for (std::uint32_t i = 0; i < rows.rows; ++i) sorted[i] = {rows(i, j), i};
    std::ranges::sort(sorted, {}, &std::pair<float, std::uint32_t>::first);
    std::size_t values_left = 1;
    for (std::size_t i = 1; i < sorted.size(); ++i) values_left += sorted[i].first != sorted[i - 1].first ? 1 : 0;

    std::vector<Extent>& extents = extents_[j];
    bins_[j].resize(rows.rows);
    for (std::size_t i = 0, bin_start = 0; i < sorted.size(); ++i) {
      const auto [value, row] = sorted[i];
      if (i == 0 || value != extents.back().most) {
        const std::size_t bins_left = kBins - extents.size();
        const bool full = (i - bin_start) * bins_left >= sorted.size() - i;
        if (i == 0 || full || values_left <= bins_left) {
          extents.push_back({value, value});
          bin_start = i;
        }
        extents.back().most = value;
        --values_left;
      }
      bins_[j][row] = static_cast<std::uint8_t>(extents.size() - 1);
    }
  });
}

float BinnedColumns::between(std::size_t column, std::size_t low_bin, std::size_t high_bin) const {
  const float low = extents_[column][low_bin].most;
  const float high = extents_[column][high_bin].least;
  const float middle = std::midpoint(low, high);
  return middle > low ? middle : high;
}

Tree grow_tree(const BinnedColumns& columns, const Matrix& goals, std::vector<std::uint32_t> rows, const Growth& growth,
               Random& random) {
  return Grower(columns, goals, growth, random).grow(rows);
}

}  // namespace andon::methods
