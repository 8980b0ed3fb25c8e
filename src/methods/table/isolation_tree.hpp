#pragma once

#include <cstdint>
#include <vector>

#include "numeric/kernels.hpp"
#include "numeric/random.hpp"

namespace andon::methods {

struct IsolationTree {
  struct Leaf {
    float depth;
    // The split on the way here that cut off the largest share of the rows, and the logarithm of that cut.
    std::uint32_t column;
    float cut;
  };

  std::vector<kernels::Split> splits;
  std::vector<Leaf> leaves;
  /// Empty where each split reads one column. Otherwise split s reads the s-th weighted sum that these make.
  std::vector<kernels::Addend> addends;
};

/// Grown on `samples` random rows. Each split combines `width` columns, at most rows.cols.
IsolationTree grow_isolation_tree(MatrixView rows, std::size_t samples, std::size_t width, Random random);

/// The mean depth at which a search among `count` rows ends: c(n) in the paper.
float expected_depth(std::size_t count);

}  // namespace andon::methods
