#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "methods/stage.hpp"
#include "numeric/columnwise.hpp"

namespace andon::methods {

/// A transform that fills each row's gaps from that row alone.
class Imputer : public Transform {
 public:
  explicit Imputer(std::size_t cols) : cols_(cols) {}
  std::size_t outputs() const final { return cols_; }

 private:
  virtual void fill(std::span<float> row, std::span<const std::size_t> gaps) const = 0;

  bool keeps_categories() const final { return true; }

  Matrix apply(MatrixView rows, State& /*state*/, const Context& ctx) const final {
    Matrix filled(rows);
    parallel_blocks(ctx, rows.rows, 2048, [&](std::size_t begin, std::size_t end) {
      std::vector<std::size_t> gaps;
      for (std::size_t i = begin; i < end; ++i) {
        if (kernels::all_below(rows.row(i), INFINITY)) continue;
        gaps.clear();
        for (std::size_t j = 0; j < rows.cols; ++j) {
          if (std::isnan(rows(i, j))) gaps.push_back(j);
        }
        if (!gaps.empty()) fill(filled.row(i), gaps);
      }
    });
    return filled;
  }

  std::size_t cols_;
};

/// A column's median, or a category's commonest level; 0 for a column without readings.
float typical_value(const Training& training, std::size_t column);

}  // namespace andon::methods
