#include "numeric/matrix.hpp"

#include <algorithm>
#include <cmath>

namespace andon {

Matrix::Matrix(MatrixView view) { append(view); }

void Matrix::append(MatrixView rows) {
  cols_ = rows.cols;
  values_.resize((rows_ + rows.rows) * cols_);
  for (std::size_t i = 0; i < rows.rows; ++i) std::ranges::copy(rows.row(i), row(rows_ + i).begin());
  rows_ += rows.rows;
}

void Matrix::save(Writer& out, std::string_view key) const { out.array(key, values_); }

Matrix Matrix::load(const Reader& in, std::string_view key, std::size_t cols) {
  Matrix matrix;
  matrix.values_ = in.array<float>(key);
  Reader::require(cols > 0 && !matrix.values_.empty() && matrix.values_.size() % cols == 0, key);
  matrix.cols_ = cols;
  matrix.rows_ = matrix.values_.size() / cols;
  return matrix;
}

Matrix select_rows(MatrixView matrix, std::span<const std::size_t> rows) {
  Matrix selected(rows.size(), matrix.cols);
  for (std::size_t i = 0; i < rows.size(); ++i) std::ranges::copy(matrix.row(rows[i]), selected.row(i).begin());
  return selected;
}

std::vector<double> column_of(MatrixView matrix, std::size_t column) {
  std::vector<double> values;
  values.reserve(matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    if (!std::isnan(matrix(i, column))) values.push_back(matrix(i, column));
  }
  return values;
}

}  // namespace andon
