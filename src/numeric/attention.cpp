#include "numeric/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/integer_products.hpp"
#include "numeric/kernels.hpp"
#include "numeric/soft_maximum.hpp"

namespace andon::kernels {

template <class Vectors>
void attend(MatrixView queries, MatrixView keys, MatrixView values, std::size_t heads, float* out) {
  constexpr std::size_t kBlock = 48;
  const std::size_t width = queries.cols / heads;
  const std::size_t padded = (keys.rows + 15) / 16 * 16;  // with keys that no query attends to
  std::vector<float> offsets(padded, -1e30F);
  std::fill_n(offsets.begin(), keys.rows, 0.0F);
  Matrix head_keys(padded, width);
  Matrix head_values(width, padded);
  Matrix weights(kBlock, padded);
  Matrix sums(kBlock, width);
  for (std::size_t left = 0; left < queries.cols; left += width) {
    for (std::size_t i = 0; i < keys.rows; ++i)
      std::ranges::copy(keys.row(i).subspan(left, width), head_keys.row(i).begin());
    for (std::size_t top = 0; top < keys.rows; top += 16) {  // a cache line of each column at a time
      const std::size_t end = std::min(top + 16, keys.rows);
      for (std::size_t j = 0; j < width; ++j) {
        for (std::size_t i = top; i < end; ++i) head_values(j, i) = values(i, left + j);
      }
    }
    const Vectors key_panels(head_keys, 1 / std::sqrt(static_cast<float>(width)), offsets, 0);
    const Vectors value_panels(head_values, 1, std::vector<float>(width), 0);
    for (std::size_t top = 0; top < queries.rows; top += kBlock) {
      const std::size_t count = std::min(kBlock, queries.rows - top);
      multiply({&queries.row(top)[left], count, width, queries.stride}, key_panels, weights.values().data());
      std::array<float, kBlock> totals{};
      for (std::size_t i = 0; i < count; ++i) totals[i] = soft_weights(weights.row(i));
      multiply(weights.view().slice(0, count), value_panels, sums.values().data());
      for (std::size_t i = 0; i < count; ++i) {
        float* row = out + (top + i) * queries.cols + left;
#pragma omp simd
        for (std::size_t j = 0; j < width; ++j) row[j] = sums(i, j) / totals[i];
      }
    }
  }
}

template void attend<Panels>(MatrixView, MatrixView, MatrixView, std::size_t, float*);
template void attend<IntegerPanels>(MatrixView, MatrixView, MatrixView, std::size_t, float*);

}  // namespace andon::kernels
