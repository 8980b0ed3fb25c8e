#include "numeric/kernels.hpp"

#include <algorithm>
#include <limits>

// SVE's vectors cannot be held in arrays; such machines use NEON.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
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

/// The sums for kTileRows rows and kTileWidth vectors, held in registers.
struct Tile {
  Vector low[kTileRows];
  Vector high[kTileRows];
};

enum class Term { product, squared_difference };

template <Term kTerm>
HWY_INLINE Vector add_term(Vector a, Vector b, Vector sum) {
  if constexpr (kTerm == Term::squared_difference) a = b = hn::Sub(a, b);
  return hn::MulAdd(a, b, sum);
}

/// Rows past the last repeat it.
template <Term kTerm>
HWY_INLINE Tile sum_tile(const MatrixView& rows, std::size_t top, const float* lines) {
  Tile tile;
  const float* row[kTileRows];
#pragma GCC unroll 6
  for (std::size_t r = 0; r < kTileRows; ++r) {
    row[r] = rows.data + std::min(top + r, rows.rows - 1) * rows.stride;
    tile.low[r] = hn::Load(kFloats, lines);
    tile.high[r] = hn::Load(kFloats, lines + kLanes);
  }
  for (std::size_t j = 0; j < rows.cols; ++j) {
    lines += Panels::kWidth;
    const Vector low = hn::Load(kFloats, lines);
    const Vector high = hn::Load(kFloats, lines + kLanes);
#pragma GCC unroll 6
    for (std::size_t r = 0; r < kTileRows; ++r) {
      const Vector value = hn::Set(kFloats, row[r][j]);
      tile.low[r] = add_term<kTerm>(value, low, tile.low[r]);
      tile.high[r] = add_term<kTerm>(value, high, tile.high[r]);
    }
  }
  return tile;
}

void multiply(MatrixView rows, const Panels& panels, float* out) {
  for (std::size_t first = 0; first < panels.size(); first += kTileWidth) {
    const float* lines = panels.group(first) + first % Panels::kWidth;
    const std::size_t width = std::min(kTileWidth, panels.size() - first);
    for (std::size_t top = 0; top < rows.rows; top += kTileRows) {
      const Tile tile = sum_tile<Term::product>(rows, top, lines);
      HWY_ALIGN float results[kTileRows][kTileWidth];
#pragma GCC unroll 6
      for (std::size_t r = 0; r < kTileRows; ++r) {
        hn::Store(tile.low[r], kFloats, results[r]);
        hn::Store(tile.high[r], kFloats, results[r] + kLanes);
      }
      for (std::size_t r = 0; r < std::min(kTileRows, rows.rows - top); ++r) {
        std::copy_n(results[r], width, out + (top + r) * panels.size() + first);
      }
    }
  }
}

HWY_INLINE void admit(Vector values, std::size_t first, Match* best, std::size_t keep) {
  HWY_ALIGN float lanes[kLanes];
  hn::Store(values, kFloats, lanes);
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(kFloats, hn::Lt(values, hn::Set(kFloats, best[keep - 1].value)), bytes);
  for (std::uint32_t bits = bytes[0] + 256U * bytes[1]; bits != 0; bits &= bits - 1) {
    const std::size_t lane = hwy::Num0BitsBelowLS1Bit_Nonzero32(bits);
    std::size_t place = keep - 1;
    if (lanes[lane] >= best[place].value) continue;
    for (; place > 0 && best[place - 1].value > lanes[lane]; --place) best[place] = best[place - 1];
    best[place] = {lanes[lane], static_cast<std::uint32_t>(first + lane)};
  }
}

template <Term kTerm>
void least_sums(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  std::fill_n(out, rows.rows * keep, Match{std::numeric_limits<float>::infinity(), 0});
  std::vector<float> bounds(rows.rows + kTileRows, -std::numeric_limits<float>::infinity());
  std::fill_n(bounds.begin(), rows.rows, std::numeric_limits<float>::infinity());

  for (std::size_t first = 0; first < panels.size(); first += kTileWidth) {
    const float* lines = panels.group(first) + first % Panels::kWidth;
    for (std::size_t top = 0; top < rows.rows; top += kTileRows) {
      const Tile tile = sum_tile<kTerm>(rows, top, lines);
#pragma GCC unroll 6
      for (std::size_t r = 0; r < kTileRows; ++r) {
        const auto closer = hn::Lt(hn::Min(tile.low[r], tile.high[r]), hn::Set(kFloats, bounds[top + r]));
        if (HWY_LIKELY(hn::AllFalse(kFloats, closer))) continue;
        Match* best = out + (top + r) * keep;
        admit(tile.low[r], first, best, keep);
        admit(tile.high[r], first + kLanes, best, keep);
        bounds[top + r] = best[keep - 1].value;
      }
    }
  }
}

void least_products(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  least_sums<Term::product>(rows, panels, keep, out);
}

void least_distances(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  least_sums<Term::squared_difference>(rows, panels, keep, out);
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
HWY_EXPORT(least_products);
HWY_EXPORT(least_distances);
HWY_EXPORT(find_leaves);

void multiply(MatrixView rows, const Panels& panels, float* out) { HWY_DYNAMIC_DISPATCH(multiply)(rows, panels, out); }

void least_products(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  HWY_DYNAMIC_DISPATCH(least_products)(rows, panels, keep, out);
}

void least_distances(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  HWY_DYNAMIC_DISPATCH(least_distances)(rows, panels, keep, out);
}

void find_leaves(const float* columns, std::span<const Split> tree, std::int32_t* leaves) {
  HWY_DYNAMIC_DISPATCH(find_leaves)(columns, tree, leaves);
}

}  // namespace andon::kernels
#endif
