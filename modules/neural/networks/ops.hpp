// Differentiable operations on Andon's own kernels. They need no BLAS, and round alike in any batch.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace andon::neural {

using at::Tensor;
using Index = std::int64_t;

/// [n, m, k] by [n, k, j]. Either may lack its first axis, and is then shared. `offsets` holds j values, or is
/// undefined.
Tensor product(const Tensor& left, const Tensor& right, const Tensor& offsets = {});

inline constexpr Index kNoRow = -1;

/// [rows.size(), last axis]: those rows of `x`, with its other axes flattened. kNoRow gives zeros.
Tensor take_rows(const Tensor& x, std::vector<Index> rows);

/// The same `times` of each sequence in [n, length, channels].
Tensor take_times(const Tensor& x, const std::vector<Index>& times);

/// A constant matrix.
Tensor matrix_of(Index rows, Index cols, const std::function<double(Index, Index)>& value);

/// For each row of a matrix, the places of its `count` greatest values. The earlier wins a tie.
std::vector<Index> greatest(const Tensor& rows, Index count);

/// The values at those places, as [rows, count].
Tensor values_at(const Tensor& rows, std::vector<Index> places);

}  // namespace andon::neural
