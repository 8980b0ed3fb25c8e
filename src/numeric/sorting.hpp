#pragma once

#include <span>

namespace andon {

/// Rising, by vectorised quicksort. Needs finite values; a negative zero becomes zero.
void sort_quickly(std::span<float> values);
void sort_quickly(std::span<double> values);

}  // namespace andon
