#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/archive.hpp"
#include "numeric/zeroed_allocator.hpp"

namespace andon {

/// Rows of floats that someone else owns. Rows may overlap, which makes sliding windows free.
struct MatrixView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t stride = 0;

  std::span<const float> row(std::size_t i) const { return {data + i * stride, cols}; }
  float operator()(std::size_t i, std::size_t j) const { return data[i * stride + j]; }
  MatrixView slice(std::size_t begin, std::size_t end) const {
    return {data + begin * stride, end - begin, cols, stride};
  }
  /// Row i is rows i to i + length - 1, joined. Needs stride == cols.
  MatrixView windows(std::size_t length) const {
    return {data, rows < length ? 0 : rows - length + 1, cols * length, stride};
  }
};

/// Row-major floats.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t cols) : rows_(rows), cols_(cols), values_(rows * cols) {}
  explicit Matrix(MatrixView view);

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  float& operator()(std::size_t i, std::size_t j) { return values_[i * cols_ + j]; }
  float operator()(std::size_t i, std::size_t j) const { return values_[i * cols_ + j]; }
  std::span<float> row(std::size_t i) { return {values_.data() + i * cols_, cols_}; }
  std::span<const float> row(std::size_t i) const { return {values_.data() + i * cols_, cols_}; }
  std::span<float> values() { return values_; }
  std::span<const float> values() const { return values_; }
  MatrixView view() const { return {values_.data(), rows_, cols_, cols_}; }
  operator MatrixView() const { return view(); }

  /// An empty matrix takes the width of the first rows appended.
  void append(MatrixView rows);

  void save(Writer& out, std::string_view key) const;
  /// Refuses another width, and a matrix without rows.
  static Matrix load(const Reader& in, std::string_view key, std::size_t cols = Reader::kAnySize);

 private:
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::vector<float, ZeroedAllocator<float>> values_;
};

Matrix select_rows(MatrixView matrix, std::span<const std::size_t> rows);

Matrix select_columns(MatrixView matrix, std::span<const std::size_t> columns);

/// The column's readings, without its gaps.
std::vector<double> column_of(MatrixView matrix, std::size_t column);

}  // namespace andon
