// The kernels of exhaustive neighbour search, which never write out their distances.
#include <algorithm>
#include <cmath>
#include <limits>

#include "numeric/kernels.hpp"
#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/least_sums.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kTileRows = kLanes == 16 ? 12 : 6;  // AVX-512 has twice the registers
constexpr std::size_t kTileWidth = 2 * kLanes;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Tile after tile, and within a tile column after column, so that one pointer reads them all.
std::vector<float> packed(MatrixView rows) {
  std::vector<float> values(hwy::RoundUpTo(rows.rows, kTileRows) * rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    float* out = &values[(i - i % kTileRows) * rows.cols + i % kTileRows];
    for (std::size_t j = 0; j < rows.cols; ++j) out[j * kTileRows] = rows(i, j);
  }
  return values;
}

/// The sums of kRows rows with kTileWidth vectors. It is nested, since GCC keeps an array of vectors in memory.
template <bool kByProducts, std::size_t kRows = kTileRows>
struct Sums {
  Vector left;
  Vector right;
  Sums<kByProducts, kRows - 1> rest;

  HWY_INLINE void compute(const float* values, std::size_t cols, const float* lines, std::size_t vectors_left) {
    if constexpr (kByProducts) {
      start(hn::Load(kFloats, lines), hn::Load(kFloats, lines + kLanes));
    } else {
      const auto padded = [](std::size_t vectors) {
        return hn::IfThenZeroElse(hn::FirstN(kFloats, std::min(vectors, kLanes)), hn::Set(kFloats, kInfinity));
      };
      start(padded(vectors_left), padded(vectors_left - std::min(vectors_left, kLanes)));
    }
    for (const float* end = values + cols * kTileRows; values != end; values += kTileRows) {
      lines += Panels::kWidth;
      add(values, hn::Load(kFloats, lines), hn::Load(kFloats, lines + kLanes));
    }
  }

  HWY_INLINE void start(Vector left_offsets, Vector right_offsets) {
    left = left_offsets;
    right = right_offsets;
    if constexpr (kRows > 1) rest.start(left_offsets, right_offsets);
  }

  HWY_INLINE void add(const float* values, Vector left_line, Vector right_line) {
    const Vector value = hn::Set(kFloats, *values);
    if constexpr (kByProducts) {
      left = hn::MulAdd(value, left_line, left);
      right = hn::MulAdd(value, right_line, right);
    } else {
      const Vector half = hn::Set(kFloats, 0.5F);  // which undoes the panels' scale without rounding
      const Vector left_difference = hn::MulAdd(half, left_line, value);
      const Vector right_difference = hn::MulAdd(half, right_line, value);
      left = hn::MulAdd(left_difference, left_difference, left);
      right = hn::MulAdd(right_difference, right_difference, right);
    }
    if constexpr (kRows > 1) rest.add(values + 1, left_line, right_line);
  }

  HWY_INLINE void store(float* sums) const {
    hn::Store(left, kFloats, sums);
    hn::Store(right, kFloats, sums + kLanes);
    if constexpr (kRows > 1) rest.store(sums + kTileWidth);
  }

  /// Lowers one vector of `minima` per row; the rows are `stride` apart.
  HWY_INLINE void lower(float* minima, std::size_t stride) const {
    hn::StoreU(hn::Min(hn::Min(left, right), hn::LoadU(kFloats, minima)), kFloats, minima);
    if constexpr (kRows > 1) rest.lower(minima + stride, stride);
  }

  /// A bit for each row that has a sum below its bound.
  HWY_INLINE unsigned rows_below(const float* bounds) const {
    const unsigned bit = hn::AllFalse(kFloats, hn::Lt(hn::Min(left, right), hn::Set(kFloats, *bounds))) ? 0 : 1;
    if constexpr (kRows > 1) return bit + 2 * rest.rows_below(bounds + 1);
    return bit;
  }
};

template <bool kByProducts>
struct Sums<kByProducts, 0> {};

HWY_INLINE std::uint32_t lanes_below(const float* sums, float bound) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(kFloats, hn::Lt(hn::Load(kFloats, sums), hn::Set(kFloats, bound)), bytes);
  return bytes[0] + 256U * bytes[1];
}

/// For each row, its least sums so far, rising, each list led by minus infinity.
class Shortlists {
 public:
  Shortlists(std::size_t rows, std::size_t keep)
      : keep_(keep),
        width_(1 + hwy::RoundUpTo(keep, kLanes)),
        values_(rows * width_, kInfinity),
        indices_(rows * width_),
        bounds_(rows + kTileRows, -kInfinity) {
    for (std::size_t row = 0; row < rows; ++row) {
      values_[row * width_] = -kInfinity;
      bounds_[row] = kInfinity;
    }
  }

  /// From `row` on, the sum that a vector must beat.
  const float* bounds(std::size_t row) const { return &bounds_[row]; }
  /// Promises that `keep` sums of the row are at most `sum`.
  void limit(std::size_t row, float sum) { bounds_[row] = std::nextafter(sum, kInfinity); }
  Match at(std::size_t row, std::size_t rank) const {
    return {values_[row * width_ + 1 + rank], indices_[row * width_ + 1 + rank]};
  }

  HWY_INLINE void admit(std::size_t row, const float* sums, std::size_t first) {
    std::uint32_t lanes = lanes_below(sums, bounds_[row]) | lanes_below(sums + kLanes, bounds_[row]) << kLanes;
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t lane = hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes);
      insert(row, sums[lane], first + lane);
    }
    bounds_[row] = std::min(bounds_[row], values_[row * width_ + keep_]);
  }

 private:
  // Without branches, which could not be predicted: each place keeps its entry, or takes the new one or the one before.
  HWY_INLINE void insert(std::size_t row, float sum, std::size_t index) {
    constexpr hn::RebindToUnsigned<Floats> kIndices;
    const Vector value = hn::Set(kFloats, sum);
    for (std::size_t end = (row + 1) * width_; end > row * width_ + 1; end -= kLanes) {
      float* values = &values_[end - kLanes];
      std::uint32_t* indices = &indices_[end - kLanes];
      const Vector here = hn::LoadU(kFloats, values);
      const Vector before = hn::LoadU(kFloats, values - 1);
      const auto arriving =
          hn::IfThenElse(hn::RebindMask(kIndices, hn::Gt(before, value)), hn::LoadU(kIndices, indices - 1),
                         hn::Set(kIndices, static_cast<std::uint32_t>(index)));
      hn::StoreU(hn::IfThenElse(hn::RebindMask(kIndices, hn::Gt(here, value)), arriving, hn::LoadU(kIndices, indices)),
                 kIndices, indices);
      hn::StoreU(hn::Min(here, hn::Max(before, value)), kFloats, values);
    }
  }

  std::size_t keep_;
  std::size_t width_;
  std::vector<float> values_;
  std::vector<std::uint32_t> indices_;
  std::vector<float> bounds_;
};

/// The `rank`-th least, counted from 1, of whole vectors of values.
float ranked(std::span<const float> values, std::size_t rank) {
  constexpr hn::RebindToSigned<Floats> kCounts;
  Vector least = hn::Set(kFloats, kInfinity);
  for (std::size_t first = 0; first < values.size(); first += kLanes) {
    const Vector some = hn::LoadU(kFloats, &values[first]);
    auto lacking = hn::Set(kCounts, static_cast<std::int32_t>(rank));
    for (const float value : values) {
      lacking =
          hn::Add(lacking, hn::VecFromMask(kCounts, hn::RebindMask(kCounts, hn::Le(hn::Set(kFloats, value), some))));
    }
    const auto too_small = hn::RebindMask(kFloats, hn::Gt(lacking, hn::Zero(kCounts)));
    least = hn::IfThenElse(too_small, least, hn::Min(least, some));
  }
  return hn::GetLane(hn::MinOfLanes(kFloats, least));
}

const float* lines_at(const Panels& panels, std::size_t first) { return panels.group(first) + first % Panels::kWidth; }

/// An insertion costs as much as scanning hundreds of narrow vectors, and most come early. So a first look at some
/// vectors, which only keeps minima, gives each row a bound to start from.
template <bool kByProducts>
void find_limits(const float* tiles, std::size_t rows, const Panels& panels, std::size_t keep, Shortlists& shortlists) {
  constexpr std::size_t kProductsPerInsertion = 2500;
  const std::size_t cols = panels.dimensions();
  const std::size_t looked_at = std::min(panels.size() / 2, kProductsPerInsertion * keep / (cols + 4));
  const std::size_t width = hwy::RoundUpTo(3 * keep / 2, kLanes);
  if (looked_at < 4 * width) return;
  std::vector<float> minima(hwy::RoundUpTo(rows, kTileRows) * width, kInfinity);
  for (std::size_t first = 0; first < looked_at; first += kTileWidth) {
    for (std::size_t top = 0; top < rows; top += kTileRows) {
      Sums<kByProducts> sums;
      sums.compute(tiles + top * cols, cols, lines_at(panels, first), panels.size() - first);
      sums.lower(&minima[top * width + first / 2 % width], width);
    }
  }
  for (std::size_t i = 0; i < rows; ++i) shortlists.limit(i, ranked(std::span(minima).subspan(i * width, width), keep));
}

template <bool kByProducts>
void least_sums(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  constexpr std::size_t kCacheLine = 16;
  const std::vector<float> tiles = packed(rows);
  Shortlists shortlists(rows.rows, keep);
  find_limits<kByProducts>(tiles.data(), rows.rows, panels, keep, shortlists);
  const std::size_t group_size = (rows.cols + 1) * Panels::kWidth;
  const std::size_t fetched_per_tile = hwy::RoundUpTo(group_size / (1 + rows.rows / kTileRows) + 1, kCacheLine);
  for (std::size_t first = 0; first < panels.size(); first += kTileWidth) {
    const float* lines = lines_at(panels, first);
    const float* next = panels.group(std::min(first + Panels::kWidth, panels.size() - 1));
    for (std::size_t top = 0, fetched = 0; top < rows.rows; top += kTileRows) {
      for (const std::size_t end = std::min(group_size, fetched + fetched_per_tile); fetched < end;
           fetched += kCacheLine) {
        hwy::Prefetch(next + fetched);
      }
      Sums<kByProducts> sums;
      sums.compute(&tiles[top * rows.cols], rows.cols, lines, panels.size() - first);
      unsigned improved = sums.rows_below(shortlists.bounds(top));
      if (HWY_LIKELY(improved == 0)) continue;
      HWY_ALIGN float stored[kTileRows * kTileWidth];
      sums.store(stored);
      for (; improved != 0; improved &= improved - 1) {
        const std::size_t r = hwy::Num0BitsBelowLS1Bit_Nonzero32(improved);
        shortlists.admit(top + r, stored + r * kTileWidth, first);
      }
    }
  }
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (std::size_t rank = 0; rank < keep; ++rank) out[row * keep + rank] = shortlists.at(row, rank);
  }
}

}  // namespace

void least_products(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  least_sums<true>(rows, panels, keep, out);
}

void least_distances(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  least_sums<false>(rows, panels, keep, out);
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(least_products);
HWY_EXPORT(least_distances);

void least_products(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  HWY_DYNAMIC_DISPATCH(least_products)(rows, panels, keep, out);
}

void least_distances(MatrixView rows, const Panels& panels, std::size_t keep, Match* out) {
  HWY_DYNAMIC_DISPATCH(least_distances)(rows, panels, keep, out);
}

}  // namespace andon::kernels
#endif
