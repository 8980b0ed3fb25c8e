#include "numeric/gram.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/gram.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> kDoubles;
using Doubles = hn::Vec<decltype(kDoubles)>;
constexpr std::size_t kDoubleLanes = hn::MaxLanes(kDoubles);
constexpr std::size_t kBlockRows = 48;

/// Two vectors of sums in one row of the result.
struct Strip {
  Doubles low;
  Doubles high;

  HWY_INLINE void add(double factor, Doubles low_values, Doubles high_values) {
    low = hn::MulAdd(hn::Set(kDoubles, factor), low_values, low);
    high = hn::MulAdd(hn::Set(kDoubles, factor), high_values, high);
  }
  HWY_INLINE void add_to(double* out) const {
    hn::StoreU(hn::Add(low, hn::LoadU(kDoubles, out)), kDoubles, out);
    hn::StoreU(hn::Add(high, hn::LoadU(kDoubles, out + kDoubleLanes)), kDoubles, out + kDoubleLanes);
  }
};

void add_block(const double* block, std::size_t count, std::size_t cols, double* gram) {
  const std::size_t side = gram_side(cols);
  for (std::size_t left = 0; left <= cols; left += 2 * kDoubleLanes) {
    for (std::size_t top = left - left % 4; top <= cols; top += 4) {
      Strip first{hn::Zero(kDoubles), hn::Zero(kDoubles)};
      Strip second = first;
      Strip third = first;
      Strip fourth = first;
      for (const double* row = block; row < block + count * side; row += side) {
        const Doubles low = hn::Load(kDoubles, row + left);
        const Doubles high = hn::Load(kDoubles, row + left + kDoubleLanes);
        first.add(row[top], low, high);
        second.add(row[top + 1], low, high);
        third.add(row[top + 2], low, high);
        fourth.add(row[top + 3], low, high);
      }
      first.add_to(gram + top * side + left);
      second.add_to(gram + (top + 1) * side + left);
      third.add_to(gram + (top + 2) * side + left);
      fourth.add_to(gram + (top + 3) * side + left);
    }
  }
}

}  // namespace

void add_gram(MatrixView rows, std::span<const float> weights, double* gram) {
  constexpr hn::Rebind<float, decltype(kDoubles)> kNarrow;
  const std::size_t side = gram_side(rows.cols);
  const auto block = hwy::AllocateAligned<double>(kBlockRows * side);
  if (!block) throw std::bad_alloc();
  std::fill_n(block.get(), kBlockRows * side, 0.0);
  std::size_t held = 0;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    if (!weights.empty() && weights[i] == 0) continue;
    const double root = weights.empty() ? 1 : std::sqrt(static_cast<double>(weights[i]));
    const float* row = rows.row(i).data();
    double* wide = &block[held * side];
    std::size_t j = 0;
    for (; j + kDoubleLanes <= rows.cols; j += kDoubleLanes) {
      hn::Store(hn::Mul(hn::Set(kDoubles, root), hn::PromoteTo(kDoubles, hn::LoadU(kNarrow, row + j))), kDoubles,
                wide + j);
    }
    for (; j < rows.cols; ++j) wide[j] = root * row[j];
    wide[rows.cols] = root;
    if (++held < kBlockRows) continue;
    add_block(block.get(), held, rows.cols, gram);
    held = 0;
  }
  if (held > 0) add_block(block.get(), held, rows.cols, gram);
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(add_gram);

void add_gram(MatrixView rows, std::span<const float> weights, double* gram) {
  HWY_DYNAMIC_DISPATCH(add_gram)(rows, weights, gram);
}

}  // namespace andon::kernels
#endif
