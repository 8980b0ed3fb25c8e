#pragma once

#include <cmath>
#include <numbers>

#include "numeric/matrix.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"

namespace andon::testing {

inline double normal(Random& random) { return random.normal(); }

/// `value(i, j)` is called row by row.
template <class Value>
Matrix matrix_of(std::size_t rows, std::size_t cols, Value value) {
  Matrix matrix(rows, cols);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < cols; ++j) matrix(i, j) = static_cast<float>(value(i, j));
  }
  return matrix;
}

inline Matrix noise(std::size_t rows, std::size_t cols, Random& random) {
  return matrix_of(rows, cols, [&](auto, auto) { return normal(random); });
}

}  // namespace andon::testing
