#pragma once

#include <span>
#include <vector>

#include "core/context.hpp"
#include "numeric/kernels.hpp"
#include "numeric/soft_maximum.hpp"

namespace andon {

/// The sum over some points of weight * exp(-gamma * |x - point|^2). It is kept as a logarithm, which does not
/// underflow however far x is.
class GaussianSum {
 public:
  /// Needs at least one point, and positive weights.
  GaussianSum(MatrixView points, std::span<const float> weights, double gamma);

  /// For each row, with the point that adds most.
  std::vector<kernels::SoftMaximum> logarithms(MatrixView rows, const Context& ctx) const;
  /// Each row's term for each point.
  Matrix terms(MatrixView rows) const;

 private:
  /// Each is too large by its row's `surplus`.
  void exponents(MatrixView rows, std::span<float> out) const;
  double surplus(std::span<const float> row) const;

  double gamma_;
  bool by_products_;  // else by differences, which take twice as long and cancel no digits
  kernels::Panels panels_;
};

}  // namespace andon
