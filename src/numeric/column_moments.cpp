#include "numeric/column_moments.hpp"

#include <cmath>

#include "numeric/parts.hpp"

namespace andon {

// The sums are taken about each column's first reading, so that a constant has a deviation of exactly 0.
std::vector<Moments> column_moments(MatrixView rows, const Context& ctx) {
  const std::size_t cols = rows.cols;
  std::vector<double> origins(cols, NAN);
  for (std::size_t j = 0; j < cols; ++j) {
    for (std::size_t i = 0; i < rows.rows && std::isnan(origins[j]); ++i) origins[j] = rows(i, j);
  }
  const auto gather = [&](std::vector<double>& part, std::size_t begin, std::size_t end) {
    std::vector<double> own(2 * cols);  // the parts may share cache lines
    double* sums = own.data();
    double* squares = sums + cols;
    const double* origin = origins.data();
    for (std::size_t i = begin; i < end; ++i) {
      const float* row = rows.row(i).data();
#pragma omp simd
      for (std::size_t j = 0; j < cols; ++j) {
        const double offset = row[j] - origin[j];
        sums[j] += offset;
        squares[j] += offset * offset;
      }
    }
    part = std::move(own);
  };
  const auto parts = gather_parts(ctx, rows.rows, std::vector<double>(), 2 * cols, gather);

  std::vector<Moments> all(cols);
  for (std::size_t j = 0; j < cols; ++j) {
    double shift = 0;
    double square = 0;
    for (const std::vector<double>& part : parts) {
      shift += part[j] / static_cast<double>(rows.rows);
      square += part[cols + j] / static_cast<double>(rows.rows);
    }
    const bool has_gaps = std::isnan(shift);
    all[j] = has_gaps ? moments(column_of(rows, j))
                      : Moments{origins[j] + shift, std::sqrt(std::max(0.0, square - shift * shift))};
  }
  return all;
}

}  // namespace andon
