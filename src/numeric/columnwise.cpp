#include "numeric/columnwise.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/columnwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

// Each kernel takes rows that are at least one vector wide, and lets a row's last vector overlap the one before it.
constexpr hn::CappedTag<float, 8> kFloats;
constexpr hn::CappedTag<double, 4> kDoubles;
constexpr hn::CappedTag<float, 1> kOneFloat;
constexpr hn::CappedTag<double, 1> kOneDouble;

template <class Tag>
HWY_INLINE void sum_offsets_by(Tag tag, MatrixView rows, const float* origin, float* sums, float* squares) {
  for (std::size_t next = 0; next < rows.cols; next += hn::Lanes(tag)) {
    const std::size_t j = std::min(next, rows.cols - hn::Lanes(tag));
    const auto from = hn::LoadU(tag, origin + j);
    auto sum = hn::Zero(tag);
    auto square = hn::Zero(tag);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      const auto offset = hn::Sub(hn::LoadU(tag, rows.data + i * rows.stride + j), from);
      sum = hn::Add(sum, offset);
      square = hn::MulAdd(offset, offset, square);
    }
    hn::StoreU(sum, tag, sums + j);
    hn::StoreU(square, tag, squares + j);
  }
}

template <class Tag>
HWY_INLINE void centre_rows_by(Tag tag, const double* cells, std::ptrdiff_t stride, std::span<const double> centres,
                               std::span<float> out) {
  const hn::Rebind<float, Tag> narrow;
  const std::size_t cols = centres.size();
  for (std::size_t i = 0; i < out.size() / cols; ++i) {
    const double* row = cells + static_cast<std::ptrdiff_t>(i) * stride;
    for (std::size_t next = 0; next < cols; next += hn::Lanes(tag)) {
      const std::size_t j = std::min(next, cols - hn::Lanes(tag));
      const auto centred = hn::Sub(hn::LoadU(tag, row + j), hn::LoadU(tag, &centres[j]));
      hn::StoreU(hn::DemoteTo(narrow, centred), narrow, &out[i * cols + j]);
    }
  }
}

template <class Tag>
HWY_INLINE void scale_rows_by(Tag tag, MatrixView rows, const double* centres, const double* factors, float* out) {
  const hn::Rebind<float, Tag> narrow;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t next = 0; next < rows.cols; next += hn::Lanes(tag)) {
      const std::size_t j = std::min(next, rows.cols - hn::Lanes(tag));
      const auto value = hn::PromoteTo(tag, hn::LoadU(narrow, rows.data + i * rows.stride + j));
      const auto scaled = hn::Mul(hn::Sub(value, hn::LoadU(tag, centres + j)), hn::LoadU(tag, factors + j));
      hn::StoreU(hn::DemoteTo(narrow, scaled), narrow, out + i * rows.cols + j);
    }
  }
}

template <class Tag>
HWY_INLINE void largest_sizes_by(Tag tag, MatrixView rows, const float* factors, float* out) {
  for (std::size_t i = 0; i < rows.rows; ++i) {
    auto largest = hn::Zero(tag);
    for (std::size_t next = 0; next < rows.cols; next += hn::Lanes(tag)) {
      const std::size_t j = std::min(next, rows.cols - hn::Lanes(tag));
      const auto value = hn::Mul(hn::LoadU(tag, rows.data + i * rows.stride + j), hn::LoadU(tag, factors + j));
      largest = hn::Max(largest, hn::Abs(value));
    }
    out[i] = hn::GetLane(hn::MaxOfLanes(tag, largest));
  }
}

// Each lane keeps its least values in order, and each new value sinks through them without a branch.
template <class Tag>
HWY_INLINE void ranked_in_columns_by(Tag tag, MatrixView rows, std::size_t rank, float* out) {
  const std::size_t lanes = hn::Lanes(tag);
  std::vector<float> least(rank * lanes);
  for (std::size_t next = 0; next < rows.cols; next += lanes) {
    const std::size_t j = std::min(next, rows.cols - lanes);
    std::ranges::fill(least, INFINITY);
    float* const first = least.data();
    for (std::size_t i = 0; i < rows.rows; ++i) {
      const auto value = hn::LoadU(tag, rows.data + i * rows.stride + j);
      auto before = hn::Set(tag, -INFINITY);
#pragma GCC unroll 4
      for (std::size_t place = 0; place < rank; ++place) {
        const auto here = hn::LoadU(tag, first + place * lanes);
        hn::StoreU(hn::Min(here, hn::Max(before, value)), tag, first + place * lanes);
        before = here;
      }
    }
    std::copy_n(first + (rank - 1) * lanes, lanes, out + j);
  }
}

}  // namespace

void ranked_in_columns(MatrixView rows, std::size_t rank, float* out) {
  rows.cols < hn::Lanes(kFloats) ? ranked_in_columns_by(kOneFloat, rows, rank, out)
                                 : ranked_in_columns_by(kFloats, rows, rank, out);
}

void sum_offsets(MatrixView rows, const float* origin, float* sums, float* squares) {
  rows.cols < hn::Lanes(kFloats) ? sum_offsets_by(kOneFloat, rows, origin, sums, squares)
                                 : sum_offsets_by(kFloats, rows, origin, sums, squares);
}

void centre_rows(const double* cells, std::ptrdiff_t stride, std::span<const double> centres, std::span<float> out) {
  centres.size() < hn::Lanes(kDoubles) ? centre_rows_by(kOneDouble, cells, stride, centres, out)
                                       : centre_rows_by(kDoubles, cells, stride, centres, out);
}

void scale_rows(MatrixView rows, const double* centres, const double* factors, float* out) {
  rows.cols < hn::Lanes(kDoubles) ? scale_rows_by(kOneDouble, rows, centres, factors, out)
                                  : scale_rows_by(kDoubles, rows, centres, factors, out);
}

void largest_sizes(MatrixView rows, const float* factors, float* out) {
  rows.cols < hn::Lanes(kFloats) ? largest_sizes_by(kOneFloat, rows, factors, out)
                                 : largest_sizes_by(kFloats, rows, factors, out);
}

bool all_below(std::span<const float> values, float limit) {
  auto below = hn::FirstN(kFloats, hn::Lanes(kFloats));
  for (; values.size() >= hn::Lanes(kFloats); values = values.subspan(hn::Lanes(kFloats)))
    below = hn::And(below, hn::Lt(hn::Abs(hn::LoadU(kFloats, values.data())), hn::Set(kFloats, limit)));
  bool all = hn::AllTrue(kFloats, below);
  for (const float value : values) all = all && std::abs(value) < limit;
  return all;
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(sum_offsets);
HWY_EXPORT(centre_rows);
HWY_EXPORT(scale_rows);
HWY_EXPORT(largest_sizes);
HWY_EXPORT(all_below);
HWY_EXPORT(ranked_in_columns);

void ranked_in_columns(MatrixView rows, std::size_t rank, float* out) {
  HWY_DYNAMIC_DISPATCH(ranked_in_columns)(rows, rank, out);
}

void sum_offsets(MatrixView rows, const float* origin, float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(sum_offsets)(rows, origin, sums, squares);
}

void centre_rows(const double* cells, std::ptrdiff_t stride, std::span<const double> centres, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(centre_rows)(cells, stride, centres, out);
}

void scale_rows(MatrixView rows, const double* centres, const double* factors, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_rows)(rows, centres, factors, out);
}

void largest_sizes(MatrixView rows, const float* factors, float* out) {
  HWY_DYNAMIC_DISPATCH(largest_sizes)(rows, factors, out);
}

bool all_below(std::span<const float> values, float limit) { return HWY_DYNAMIC_DISPATCH(all_below)(values, limit); }

}  // namespace andon::kernels
#endif
