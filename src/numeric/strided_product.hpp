// The product of small matrices that change at every call, as in training, so that laying out Panels would not pay.
#pragma once

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// Any layout, such as a transpose.
struct StridedView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t row_step = 0;
  std::size_t column_step = 0;
};

/// out = left . right, plus `offsets` (one per column, or null) on every row. `left` has a column per row of `right`.
/// A row's arithmetic is the same whatever rows come with it.
void strided_product(const StridedView& left, MatrixView right, const float* offsets, float* out);

}  // namespace andon::kernels
