#include "numeric/matrix.hpp"

#include <algorithm>
#include <cmath>

namespace andon {

Matrix::Matrix(MatrixView view) { append(view); }

void Matrix::append(MatrixView rows) {
  cols_ = rows.cols;
  values_.resize((rows_ + rows.rows) * cols_);
  if (rows.stride == cols_) {
    std::copy_n(rows.data, rows.rows * cols_, values_.data() + rows_ * cols_);
  } else {
    for (std::size_t i = 0; i < rows.rows; ++i) std::ranges::copy(rows.row(i), row(rows_ + i).begin());
  }
  rows_ += rows.rows;
}

void Matrix::save(Writer& out, std::string_view key) const {
  Writer saved = out.child(key);
  saved.count("cols", cols_);
  saved.array("values", values_);
}

Matrix Matrix::load(const Reader& in, std::string_view key, std::size_t cols) {
  const Reader saved = in.child(key);
  Matrix matrix;
  matrix.cols_ = saved.count("cols");
  const std::vector<float> values = saved.array<float>("values");
  matrix.values_.assign(values.begin(), values.end());
  Reader::require(matrix.cols_ > 0 && (cols == Reader::kAnySize || matrix.cols_ == cols), key);
  Reader::require(!matrix.values_.empty() && matrix.values_.size() % matrix.cols_ == 0, key);
  matrix.rows_ = matrix.values_.size() / matrix.cols_;
  return matrix;
}

Matrix select_rows(MatrixView matrix, std::span<const std::size_t> rows) {
  Matrix selected(rows.size(), matrix.cols);
  for (std::size_t i = 0; i < rows.size(); ++i) std::ranges::copy(matrix.row(rows[i]), selected.row(i).begin());
  return selected;
}

Matrix select_columns(MatrixView matrix, std::span<const std::size_t> columns) {
  Matrix selected(matrix.rows, columns.size());
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) selected(i, j) = matrix(i, columns[j]);
  }
  return selected;
}

std::vector<double> column_of(MatrixView matrix, std::size_t column) {
  std::vector<double> values(matrix.rows);
  std::size_t count = 0;
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const float value = matrix(i, column);
    values[count] = value;
    count += std::isnan(value) ? 0 : 1;
  }
  values.resize(count);
  return values;
}

}  // namespace andon
