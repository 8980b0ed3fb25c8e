// Short vectorised loops, which the compiler may not reorder without being told.
#pragma once

#include <algorithm>
#include <span>

namespace andon {

/// The sum of `term(value)`, in the type that `term` returns.
template <class Term>
auto sum_of(std::span<const float> values, Term term) {
  const float* end = values.data() + values.size();
  decltype(term(0.0F)) sum = 0;
#pragma omp simd reduction(+ : sum)
  for (const float* value = values.data(); value < end; ++value) sum += term(*value);
  return sum;
}

inline float sum_of(std::span<const float> values) {
  return sum_of(values, [](float value) { return value; });
}

inline double squared_norm(std::span<const float> vector) {
  return sum_of(vector, [](double value) { return value * value; });
}

/// Starts to load the first values into the cache; the processor follows a longer run by itself.
/// It must be inlined: GCC drops a call that has no other effect.
[[gnu::always_inline]] inline void prefetch(std::span<const float> values) {
  for (std::size_t j = 0; j < std::min<std::size_t>(values.size(), 128); j += 16) __builtin_prefetch(&values[j]);
}

template <class Change>
void change_each(std::span<float> values, Change change) {
  const float* end = values.data() + values.size();
#pragma omp simd
  for (float* value = values.data(); value < end; ++value) *value = change(*value);
}

inline void square_each(std::span<float> values) {
  change_each(values, [](float value) { return value * value; });
}

}  // namespace andon
