#pragma once

#include <span>
#include <vector>

#include "core/context.hpp"
#include "numeric/kernels.hpp"
#include "numeric/linalg.hpp"

namespace andon {

/// y = W (x - centre), row by row.
class LinearMap {
 public:
  /// One row of `weights` per output.
  LinearMap(const Dense& weights, std::span<const double> centre);

  std::size_t inputs() const { return weights_.cols(); }
  std::size_t outputs() const { return weights_.rows(); }
  const Matrix& weights() const { return weights_; }
  Matrix apply(MatrixView rows, const Context& ctx) const;
  /// On this thread, into outputs() values per row.
  void apply(MatrixView rows, float* out) const { kernels::multiply(rows, panels_, out); }
  /// |y|^2 for each row, on this thread. Needs W lower triangular.
  void triangular_norms(MatrixView rows, float* out) const { kernels::triangular_norms(rows, panels_, out); }

  void save(Writer out) const;
  static LinearMap load(const Reader& in, std::size_t inputs, std::size_t outputs = Reader::kAnySize);

 private:
  LinearMap(Matrix weights, std::vector<float> offsets);

  Matrix weights_;
  std::vector<float> offsets_;
  kernels::Panels panels_;
};

}  // namespace andon
