// Kernels that treat each column by its own constants, on Highway with run-time dispatch.
#pragma once

#include <cstddef>
#include <span>

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// Sums each column's differences from its `origin`, and their squares.
void sum_offsets(MatrixView rows, const float* origin, float* sums, float* squares);

/// out(i, j) = cells[i * stride + j] - centres[j], for as many rows as `out` holds.
void centre_rows(const double* cells, std::ptrdiff_t stride, std::span<const double> centres, std::span<float> out);

/// out(i, j) = (rows(i, j) - centres[j]) * factors[j], in double precision.
void scale_rows(MatrixView rows, const double* centres, const double* factors, float* out);

/// out[i] = the largest of |rows(i, j) * factors[j]|.
void largest_sizes(MatrixView rows, const float* factors, float* out);

/// out[j] = the `rank`-th least value of column j, counted from 1. It suits a low rank.
void ranked_in_columns(MatrixView rows, std::size_t rank, float* out);

/// Whether every value is a number whose size is below `limit`.
bool all_below(std::span<const float> values, float limit);

}  // namespace andon::kernels
