#pragma once

#include <cstddef>
#include <span>

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// The side of the square that `add_gram` needs.
constexpr std::size_t gram_side(std::size_t cols) { return (cols / 16 + 1) * 16; }

/// Adds weight * x x' to the lower triangle of `gram`, where x is each row followed by a 1. No weights means ones.
/// What lies above the diagonal is spoilt.
void add_gram(MatrixView rows, std::span<const float> weights, double* gram);

}  // namespace andon::kernels
