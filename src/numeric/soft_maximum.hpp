#pragma once

#include <cstddef>
#include <span>

namespace andon::kernels {

struct SoftMaximum {
  double value;         // the logarithm of the sum of the exponentials
  std::size_t largest;  // the index of the first largest
};

/// Needs at least one value, and finite ones.
SoftMaximum soft_maximum(std::span<const float> values);

/// Replaces each value, which must not be above 0, with its exponential.
void exponentiate(std::span<float> values);

/// Replaces each value with exp(value - the largest), and gives their sum. The count must be a multiple of 16.
float soft_weights(std::span<float> values);

}  // namespace andon::kernels
