// Grows trees that lower the squared error of several goals at once, which for classes is Gini's impurity (Breiman et
// al., 1984). XGBoost's forests have no bootstrap, no random cuts and no leaves for several classes.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/supervised/tree_sum.hpp"

namespace andon::methods {

/// Each column cut into at most 256 bins of about as many rows. With no more values than that, each has its own.
class BinnedColumns {
 public:
  static constexpr std::size_t kBins = 256;

  BinnedColumns(MatrixView rows, const Context& ctx);

  std::size_t size() const { return bins_.size(); }
  const std::vector<std::uint8_t>& bins(std::size_t column) const { return bins_[column]; }
  /// Halfway between the values in two bins.
  float between(std::size_t column, std::size_t low_bin, std::size_t high_bin) const;

 private:
  struct Extent {
    float least;
    float most;
  };

  std::vector<std::vector<std::uint8_t>> bins_;  // per column and row
  std::vector<std::vector<Extent>> extents_;     // per column and bin
};

struct Growth {
  std::size_t columns = 0;  // tried at each split, among those that vary
  std::size_t least_leaf = 1;
  std::size_t most_depth = 0;
  bool random_cuts = false;
  float leaf_weight = 1;
};

/// `rows` may repeat.
Tree grow_tree(const BinnedColumns& columns, const Matrix& goals, std::vector<std::uint32_t> rows, const Growth& growth,
               Random& random);

}  // namespace andon::methods
