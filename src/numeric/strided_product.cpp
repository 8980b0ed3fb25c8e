#include "numeric/strided_product.hpp"

#include <algorithm>
#include <vector>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/strided_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

/// Nested for the reason given in kernels.cpp. Where `high` is not stored, the compiler does not compute it.
template <std::size_t kRows>
struct Sums {
  const float* row;
  Vector low;
  Vector high;
  Sums<kRows - 1> below;

  /// Rows past the last repeat it.
  HWY_INLINE void start(const StridedView& left, std::size_t top, Vector low_offsets, Vector high_offsets) {
    row = left.data + std::min(top, left.rows - 1) * left.row_step;
    low = low_offsets;
    high = high_offsets;
    if constexpr (kRows > 1) below.start(left, top + 1, low_offsets, high_offsets);
  }

  HWY_INLINE void add(std::size_t at, Vector low_line, Vector high_line) {
    const Vector value = hn::Set(kFloats, row[at]);
    low = hn::MulAdd(value, low_line, low);
    high = hn::MulAdd(value, high_line, high);
    if constexpr (kRows > 1) below.add(at, low_line, high_line);
  }

  template <std::size_t kVectors>
  HWY_INLINE void store(float* out, std::size_t stride, std::size_t count) const {
    hn::StoreU(low, kFloats, out);
    if constexpr (kVectors > 1) hn::StoreU(high, kFloats, out + kLanes);
    if constexpr (kRows > 1) {
      if (count > 1) below.template store<kVectors>(out + stride, stride, count - 1);
    }
  }
};

template <>
struct Sums<0> {};

/// `right` and `offsets` can be read for kVectors whole vectors, of which `right.cols` lanes are wanted.
template <std::size_t kVectors>
void strip(const StridedView& left, MatrixView right, const float* offsets, float* out, std::size_t stride) {
  constexpr std::size_t kRows = kVectors == 1 ? 8 : 6;
  constexpr std::size_t kHigh = (kVectors - 1) * kLanes;
  for (std::size_t top = 0; top < left.rows; top += kRows) {
    Sums<kRows> sums;
    sums.start(left, top, hn::LoadU(kFloats, offsets), hn::LoadU(kFloats, offsets + kHigh));
    const float* line = right.data;
    for (std::size_t k = 0, at = 0; k < right.rows; ++k, at += left.column_step, line += right.stride) {
      sums.add(at, hn::LoadU(kFloats, line), hn::LoadU(kFloats, line + kHigh));
    }
    const std::size_t count = std::min(kRows, left.rows - top);
    if (right.cols == kVectors * kLanes) {
      sums.template store<kVectors>(out + top * stride, stride, count);
      continue;
    }
    HWY_ALIGN float whole[kRows * kVectors * kLanes];
    sums.template store<kVectors>(whole, kVectors * kLanes, kRows);
    for (std::size_t r = 0; r < count; ++r) {
      hn::SafeCopyN(right.cols, kFloats, whole + r * kVectors * kLanes, out + (top + r) * stride);
    }
  }
}

}  // namespace

void strided_product(const StridedView& left, MatrixView right, const float* offsets, float* out) {
  for (std::size_t first = 0; first < right.cols;) {
    const std::size_t rest = right.cols - first;
    MatrixView part{right.data + first, right.rows, rest >= 2 * kLanes ? 2 * kLanes : std::min(rest, kLanes),
                    right.stride};
    HWY_ALIGN float own_offsets[2 * kLanes] = {};
    if (offsets != nullptr) std::copy_n(offsets + first, part.cols, own_offsets);
    if (part.cols < kLanes) {
      thread_local std::vector<float> padded;
      padded.assign(part.rows * kLanes, 0);
      for (std::size_t k = 0; k < part.rows; ++k) hn::SafeCopyN(rest, kFloats, part.row(k).data(), &padded[k * kLanes]);
      part = {padded.data(), part.rows, rest, kLanes};
    }
    (part.cols > kLanes ? strip<2> : strip<1>)(left, part, own_offsets, out + first, right.cols);
    first += part.cols;
  }
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(strided_product);

void strided_product(const StridedView& left, MatrixView right, const float* offsets, float* out) {
  HWY_DYNAMIC_DISPATCH(strided_product)(left, right, offsets, out);
}

}  // namespace andon::kernels
#endif
