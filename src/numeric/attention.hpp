#pragma once

#include <cstddef>

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// Scaled dot-product attention (Vaswani et al., 2017), a few queries at a time, so that their weights stay in the
/// cache. Each head has an equal share of the columns. `out` has the shape of `queries`. `Vectors` is Panels or
/// IntegerPanels.
template <class Vectors>
void attend(MatrixView queries, MatrixView keys, MatrixView values, std::size_t heads, float* out);

}  // namespace andon::kernels
