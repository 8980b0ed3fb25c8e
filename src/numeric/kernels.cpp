#include "numeric/kernels.hpp"

#include <algorithm>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kTileRows = 6;  // twelve sums, two operands and a broadcast fill AVX2's sixteen registers
constexpr std::size_t kTileWidth = 2 * kLanes;

enum class Term { product, squared_difference };

template <Term kTerm>
HWY_INLINE Vector add_term(Vector a, Vector b, Vector sum) {
  if constexpr (kTerm == Term::squared_difference) a = b = hn::Sub(a, b);
  return hn::MulAdd(a, b, sum);
}

/// The sums for kRows rows and kTileWidth vectors. It is nested, since GCC keeps an array of vectors in memory and
/// then stores every sum at every step.
template <Term kTerm, std::size_t kRows = kTileRows>
struct Tile {
  const float* row;
  Vector low;
  Vector high;
  Tile<kTerm, kRows - 1> below;

  /// Rows past the last repeat it.
  HWY_INLINE void start(const MatrixView& rows, std::size_t top, Vector low_offsets, Vector high_offsets) {
    row = rows.data + std::min(top, rows.rows - 1) * rows.stride;
    low = low_offsets;
    high = high_offsets;
    if constexpr (kRows > 1) below.start(rows, top + 1, low_offsets, high_offsets);
  }

  HWY_INLINE void add(std::size_t column, Vector low_line, Vector high_line) {
    const Vector value = hn::Set(kFloats, row[column]);
    low = add_term<kTerm>(value, low_line, low);
    high = add_term<kTerm>(value, high_line, high);
    if constexpr (kRows > 1) below.add(column, low_line, high_line);
  }

  /// The first `count` rows, `stride` apart. Where `high` is not stored, the compiler does not compute it.
  template <std::size_t kVectors>
  HWY_INLINE void store_rows(float* sums, std::size_t stride, std::size_t count) const {
    hn::StoreU(low, kFloats, sums);
    if constexpr (kVectors > 1) hn::StoreU(high, kFloats, sums + kLanes);
    if constexpr (kRows > 1) {
      if (count > 1) below.template store_rows<kVectors>(sums + stride, stride, count - 1);
    }
  }

  template <std::size_t kVectors>
  HWY_INLINE void add_squares(float* sums) const {
    Vector squares = hn::Mul(low, low);
    if constexpr (kVectors > 1) squares = hn::MulAdd(high, high, squares);
    hn::Store(hn::Add(squares, hn::Load(kFloats, sums)), kFloats, sums);
    if constexpr (kRows > 1) below.template add_squares<kVectors>(sums + kLanes);
  }

  HWY_INLINE void sum(const MatrixView& rows, std::size_t top, const float* lines) {
    start(rows, top, hn::Load(kFloats, lines), hn::Load(kFloats, lines + kLanes));
    for (std::size_t j = 0; j < rows.cols; ++j) {
      lines += Panels::kWidth;
      add(j, hn::Load(kFloats, lines), hn::Load(kFloats, lines + kLanes));
    }
  }
};

template <Term kTerm>
struct Tile<kTerm, 0> {};

template <Term kTerm, std::size_t kVectors>
void sums_of_strip(const MatrixView& rows, const Panels& panels, std::size_t first, float* out) {
  const float* lines = panels.group(first) + first % Panels::kWidth;
  const std::size_t width = std::min(kTileWidth, panels.size() - first);
  for (std::size_t top = 0; top < rows.rows; top += kTileRows) {
    const std::size_t count = std::min(kTileRows, rows.rows - top);
    float* corner = out + top * panels.size() + first;
    Tile<kTerm> tile;
    tile.sum(rows, top, lines);
    if (width == kVectors * kLanes) {
      tile.template store_rows<kVectors>(corner, panels.size(), count);
      continue;
    }
    HWY_ALIGN float sums[kTileRows * kTileWidth];
    tile.template store_rows<kVectors>(sums, kTileWidth, kTileRows);
    for (std::size_t r = 0; r < count; ++r) std::copy_n(sums + r * kTileWidth, width, corner + r * panels.size());
  }
}

template <Term kTerm>
void all_sums(MatrixView rows, const Panels& panels, float* out) {
  std::size_t first = 0;
  for (; first + kLanes < panels.size(); first += kTileWidth) sums_of_strip<kTerm, 2>(rows, panels, first, out);
  if (first < panels.size()) sums_of_strip<kTerm, 1>(rows, panels, first, out);
}

template <std::size_t kVectors>
HWY_INLINE void add_squares(MatrixView rows, std::size_t top, const Panels& panels, std::size_t first, float* sums) {
  rows.cols = std::min(rows.cols, first + kTileWidth);
  Tile<Term::product> tile;
  tile.sum(rows, top, panels.group(first) + first % Panels::kWidth);
  tile.add_squares<kVectors>(sums);
}

void triangular_norms(MatrixView rows, const Panels& panels, float* out) {
  for (std::size_t top = 0; top < rows.rows; top += kTileRows) {
    HWY_ALIGN float sums[kTileRows * kLanes];
#pragma GCC unroll 6
    for (std::size_t r = 0; r < kTileRows; ++r) hn::Store(hn::Zero(kFloats), kFloats, sums + r * kLanes);
    std::size_t first = 0;
    for (; first + kLanes < panels.size(); first += kTileWidth) add_squares<2>(rows, top, panels, first, sums);
    if (first < panels.size()) add_squares<1>(rows, top, panels, first, sums);
    for (std::size_t r = 0; r < std::min(kTileRows, rows.rows - top); ++r) {
      out[top + r] = hn::GetLane(hn::SumOfLanes(kFloats, hn::Load(kFloats, sums + r * kLanes)));
    }
  }
}

void multiply(MatrixView rows, const Panels& panels, float* out) { all_sums<Term::product>(rows, panels, out); }

void squared_distances(MatrixView rows, const Panels& panels, float* out) {
  all_sums<Term::squared_difference>(rows, panels, out);
}

// Every split is tried on every row: for trees of some dozens of splits that beats walking them, which needs gathers.
void find_leaves(const float* columns, std::span<const Split> tree, std::int32_t* leaves) {
  constexpr hn::RebindToSigned<Floats> kIntegers;
  constexpr std::size_t kVectors = 8;
  for (std::size_t top = 0; top < kTreeBlock; top += kVectors * kLanes) {
    hn::Vec<decltype(kIntegers)> leaf[kVectors];
#pragma GCC unroll 8
    for (auto& lanes : leaf) lanes = hn::Zero(kIntegers);
    for (const Split& split : tree) {
      const float* column = columns + split.column * kTreeBlock + top;
      const Vector threshold = hn::Set(kFloats, split.threshold);
      const auto first = hn::Set(kIntegers, split.first_leaf);
      const auto right = hn::Set(kIntegers, split.right_leaf);
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        const auto above = hn::RebindMask(kIntegers, hn::Ge(hn::LoadU(kFloats, column + v * kLanes), threshold));
        leaf[v] = hn::IfThenElse(hn::And(above, hn::Eq(leaf[v], first)), right, leaf[v]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(leaf[v], kIntegers, leaves + top + v * kLanes);
  }
}

void combine_columns(const float* columns, std::span<const Addend> addends, std::size_t length, float* sums) {
  constexpr std::size_t kVectors = 8;
  for (std::size_t first = 0; first < addends.size(); first += length, sums += kTreeBlock) {
    for (std::size_t top = 0; top < kTreeBlock; top += kVectors * kLanes) {
      Vector sum[kVectors];
#pragma GCC unroll 8
      for (Vector& lanes : sum) lanes = hn::Zero(kFloats);
      for (const Addend& addend : addends.subspan(first, length)) {
        const float* column = columns + addend.column * kTreeBlock + top;
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) {
          sum[v] = hn::MulAdd(hn::Set(kFloats, addend.weight), hn::LoadU(kFloats, column + v * kLanes), sum[v]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(sum[v], kFloats, sums + top + v * kLanes);
    }
  }
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

Panels::Panels(MatrixView vectors, float scale, std::span<const float> offsets, float padding)
    : size_(vectors.rows), dimensions_(vectors.cols), lines_((size_ + kWidth - 1) / kWidth * (dimensions_ + 1)) {
  for (std::size_t i = 0; i < size_; ++i) {
    Line* lines = &lines_[i / kWidth * (dimensions_ + 1)];
    if (i % kWidth == 0) std::ranges::fill(lines[0].lanes, padding);
    lines[0].lanes[i % kWidth] = offsets[i];
    for (std::size_t j = 0; j < dimensions_; ++j) lines[j + 1].lanes[i % kWidth] = scale * vectors(i, j);
  }
}

HWY_EXPORT(multiply);
HWY_EXPORT(squared_distances);
HWY_EXPORT(find_leaves);
HWY_EXPORT(triangular_norms);
HWY_EXPORT(combine_columns);

void multiply(MatrixView rows, const Panels& panels, float* out) { HWY_DYNAMIC_DISPATCH(multiply)(rows, panels, out); }

void squared_distances(MatrixView rows, const Panels& panels, float* out) {
  HWY_DYNAMIC_DISPATCH(squared_distances)(rows, panels, out);
}

void find_leaves(const float* columns, std::span<const Split> tree, std::int32_t* leaves) {
  HWY_DYNAMIC_DISPATCH(find_leaves)(columns, tree, leaves);
}

void triangular_norms(MatrixView rows, const Panels& panels, float* out) {
  HWY_DYNAMIC_DISPATCH(triangular_norms)(rows, panels, out);
}

void combine_columns(const float* columns, std::span<const Addend> addends, std::size_t length, float* sums) {
  HWY_DYNAMIC_DISPATCH(combine_columns)(columns, addends, length, sums);
}

}  // namespace andon::kernels
#endif
