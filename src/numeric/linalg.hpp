// The double-precision algebra of fitting, on Eigen. Failures throw ErrorCode::fit_failed.
#pragma once

#include <cstddef>
#include <vector>

#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// Row-major doubles.
struct Dense {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<double> values;

  Dense() = default;
  Dense(std::size_t row_count, std::size_t col_count) : rows(row_count), cols(col_count), values(rows * cols) {}

  double& operator()(std::size_t i, std::size_t j) { return values[i * cols + j]; }
  double operator()(std::size_t i, std::size_t j) const { return values[i * cols + j]; }
  Dense block(std::size_t top, std::size_t left, std::size_t height, std::size_t width) const;
  Dense transposed() const;
  Matrix floats() const;
};

/// Sums and products of rows, gathered a piece at a time. They are taken about zero, so rows should be centred.
class Scatter {
 public:
  explicit Scatter(std::size_t cols);

  /// No weights means ones.
  void add(MatrixView rows, std::span<const float> weights = {});
  void add(const Scatter& other);
  /// Of the rows added here and not to `part`.
  Scatter without(const Scatter& part) const;
  double weight() const { return products_(cols_, cols_); }
  std::size_t count() const { return static_cast<std::size_t>(weight()); }
  std::vector<double> mean() const;
  Dense covariance() const;

 private:
  std::size_t cols_;
  Dense products_;  // the lower triangle, of rows that end in a 1
};

Scatter scatter_of(MatrixView rows, const Context& ctx = {.threads = 1}, std::span<const float> weights = {});

Dense product(const Dense& left, const Dense& right);

/// Of a symmetric positive definite matrix.
Dense inverse(const Dense& matrix);

/// The x for which a symmetric positive definite matrix times x is `right`.
std::vector<double> solve(const Dense& matrix, std::vector<double> right);

/// The lower triangular W for which W' W is the inverse of a symmetric positive definite matrix.
Dense whitening(const Dense& matrix);

struct Spectrum {
  std::vector<double> values;  // falling
  Dense vectors;               // one per column
};

/// Of a symmetric matrix.
Spectrum eigen_decomposition(const Dense& matrix);

}  // namespace andon
