#include "numeric/integer_products.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/integer_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kPairs;  // two counts a lane, or one sum
using Pairs = hn::Vec<decltype(kPairs)>;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kTileRows = kLanes == 16 ? 12 : 6;  // AVX-512 has twice the registers
constexpr std::size_t kTileWidth = 2 * kLanes;
constexpr float kLength = 32000;  // in counts, so that a count fits 16 bits and a product of two vectors 31

HWY_INLINE Pairs pair_products(Pairs a, Pairs b) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Pairs pairs) { return hn::Set(kPairs, static_cast<std::int16_t>(hn::GetLane(pairs))); };
  return hn::Add(hn::Mul(low(a), low(b)), hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
#else
  constexpr hn::Repartition<std::int16_t, decltype(kPairs)> kCounts;
  Pairs odd = hn::Zero(kPairs);
  const Pairs even =
      hn::ReorderWidenMulAccumulate(kPairs, hn::BitCast(kCounts, a), hn::BitCast(kCounts, b), hn::Zero(kPairs), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
#endif
}

/// VNNI does this in one instruction, with the same result. Highway 1.0 has no operation for it.
template <bool kVnni>
HWY_INLINE void add_products(Pairs& sums, Pairs a, Pairs b) {
#if HWY_TARGET <= HWY_AVX2
  if constexpr (!kVnni) {
    asm("vpaddd %1, %0, %0" : "+v"(sums.raw) : "v"(pair_products(a, b).raw));  // else GCC copies or spills the sums
  } else if constexpr (kLanes == 16) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  } else {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums.raw) : "x"(a.raw), "x"(b.raw));
  }
#else
  sums = hn::Add(sums, pair_products(a, b));
#endif
}

bool has_vnni() {
#if HWY_TARGET <= HWY_AVX2
  return kLanes == 16 ? __builtin_cpu_supports("avx512vnni") != 0 : __builtin_cpu_supports("avxvnni") != 0;
#else
  return false;
#endif
}

/// The sums of kRows rows with kTileWidth vectors. It is nested, since GCC keeps an array of vectors in memory.
template <std::size_t kRows = kTileRows>
struct Sums {
  Pairs left;
  Pairs right;
  Sums<kRows - 1> rest;

  HWY_INLINE void clear() {
    left = right = hn::Zero(kPairs);
    if constexpr (kRows > 1) rest.clear();
  }

  template <bool kVnni>
  HWY_INLINE void add(const std::int16_t* counts, std::size_t stride, Pairs left_line, Pairs right_line) {
    std::int32_t pair = 0;
    std::memcpy(&pair, counts, sizeof pair);
    add_products<kVnni>(left, hn::Set(kPairs, pair), left_line);
    add_products<kVnni>(right, hn::Set(kPairs, pair), right_line);
    if constexpr (kRows > 1) rest.template add<kVnni>(counts + stride, stride, left_line, right_line);
  }

  HWY_INLINE void store(std::int32_t* sums) const {
    hn::Store(left, kPairs, sums);
    hn::Store(right, kPairs, sums + kLanes);
    if constexpr (kRows > 1) rest.store(sums + kTileWidth);
  }
};

template <>
struct Sums<0> {};

template <bool kVnni>
HWY_NOINLINE void sum_tile(const std::int16_t* counts, std::size_t stride, const std::int32_t* lines,
                           std::int32_t* out) {
  Sums<> sums;
  sums.clear();
  for (const std::int16_t* end = counts + stride; counts != end; counts += 2, lines += IntegerPanels::kWidth)
    sums.add<kVnni>(counts, stride, hn::Load(kPairs, lines), hn::Load(kPairs, lines + kLanes));
  sums.store(out);
}

}  // namespace

/// Gives the value of one count. It is not finite if a value is not.
float round_to_counts(std::span<const float> values, std::int16_t* counts) {
  const std::size_t whole = values.size() - values.size() % kLanes;
  const auto add_squares = [&](std::size_t j, auto sums) HWY_ATTR {
    return hn::MulAdd(hn::LoadU(kFloats, &values[j]), hn::LoadU(kFloats, &values[j]), sums);
  };
  auto even = hn::Zero(kFloats);  // two sums, since each waits for its last step
  auto odd = even;
  std::size_t summed = 0;
  for (; summed + 2 * kLanes <= values.size(); summed += 2 * kLanes) {
    even = add_squares(summed, even);
    odd = add_squares(summed + kLanes, odd);
  }
  float squares = hn::GetLane(hn::SumOfLanes(kFloats, hn::Add(even, odd)));
  for (const float value : values.subspan(summed)) squares += value * value;
  if (!std::isnormal(squares)) return squares;

  const float scale = kLength / std::sqrt(squares);
  constexpr hn::Rebind<std::int16_t, decltype(kFloats)> kCounts;
  for (std::size_t j = 0; j < whole; j += kLanes) {
    const Pairs rounded = hn::NearestInt(hn::Mul(hn::LoadU(kFloats, &values[j]), hn::Set(kFloats, scale)));
    hn::StoreU(hn::DemoteTo(kCounts, rounded), kCounts, counts + j);
  }
  for (std::size_t j = whole; j < values.size(); ++j)
    counts[j] = static_cast<std::int16_t>(std::lrint(scale * values[j]));
  return 1 / scale;
}

namespace {

/// Calls `take(row, first, results)` with the results for kLanes vectors at a time, in rising order for each row.
template <class Take>
HWY_INLINE void each_product(MatrixView rows, const IntegerPanels& panels, const Take& take) {
  const std::size_t stride = hwy::RoundUpTo(rows.cols, 2);
  std::vector<std::int16_t> counts(hwy::RoundUpTo(rows.rows, kTileRows) * stride);
  std::vector<float> steps(rows.rows);
  for (std::size_t i = 0; i < rows.rows; ++i) steps[i] = round_to_counts(rows.row(i), &counts[i * stride]);

  const auto sum = may_use_vnni && has_vnni() ? sum_tile<true> : sum_tile<false>;
  HWY_ALIGN std::int32_t sums[kTileRows * kTileWidth];
  for (std::size_t first = 0; first < panels.size(); first += kTileWidth) {
    for (std::size_t top = 0; top < rows.rows; top += kTileRows) {
      sum(&counts[top * stride], stride, panels.lines(first), sums);
      const std::size_t count = std::min(kTileRows, rows.rows - top);
      for (std::size_t half = 0; half < kTileWidth && first + half < panels.size(); half += kLanes) {
        const auto vector_steps = hn::LoadU(kFloats, panels.steps(first + half));
        const auto offsets = hn::LoadU(kFloats, panels.offsets(first + half));
        for (std::size_t r = 0; r < count; ++r) {
          const auto products = hn::ConvertTo(kFloats, hn::Load(kPairs, sums + r * kTileWidth + half));
          take(top + r, first + half,
               hn::MulAdd(products, hn::Mul(vector_steps, hn::Set(kFloats, steps[top + r])), offsets));
        }
      }
    }
  }
}

}  // namespace

void multiply_integers(MatrixView rows, const IntegerPanels& panels, float* out) {
  const std::size_t width = panels.size();
  each_product(rows, panels, [=](std::size_t row, std::size_t first, hn::Vec<decltype(kFloats)> results) HWY_ATTR {
    if (first + kLanes <= width) return hn::StoreU(results, kFloats, out + row * width + first);
    HWY_ALIGN float last[kLanes];
    hn::Store(results, kFloats, last);
    std::copy_n(last, width - first, out + row * width + first);
  });
}

void least_product(MatrixView rows, const IntegerPanels& panels, std::uint32_t* out) {
  std::vector<float> least(rows.rows, HUGE_VALF);
  std::fill_n(out, rows.rows, 0);
  each_product(rows, panels, [&](std::size_t row, std::size_t first, hn::Vec<decltype(kFloats)> results) HWY_ATTR {
    if (hn::AllFalse(kFloats, hn::Lt(results, hn::Set(kFloats, least[row])))) return;
    HWY_ALIGN float lanes[kLanes];
    hn::Store(results, kFloats, lanes);
    const float* lowest = std::min_element(lanes, lanes + kLanes);
    least[row] = *lowest;
    out[row] = static_cast<std::uint32_t>(first + static_cast<std::size_t>(lowest - lanes));
  });
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(round_to_counts);
HWY_EXPORT(multiply_integers);
HWY_EXPORT(least_product);

IntegerPanels::IntegerPanels(MatrixView vectors, float scale, std::span<const float> offsets, float padding)
    : size_(vectors.rows),
      pairs_((vectors.cols + 1) / 2),
      lines_(hwy::DivCeil(size_, kWidth) * pairs_),
      steps_(hwy::RoundUpTo(size_, kWidth)),
      offsets_(steps_.size(), padding) {
  std::ranges::copy(offsets, offsets_.begin());
  std::vector<std::int16_t> counts(2 * pairs_);
  for (std::size_t i = 0; i < size_; ++i) {
    std::ranges::fill(counts, 0);
    steps_[i] = scale * HWY_DYNAMIC_DISPATCH(round_to_counts)(vectors.row(i), counts.data());
    for (std::size_t pair = 0; pair < pairs_; ++pair)
      std::memcpy(&lines_[i / kWidth * pairs_ + pair].lanes[i % kWidth], &counts[2 * pair], sizeof(std::int32_t));
  }
}

void multiply(MatrixView rows, const IntegerPanels& panels, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_integers)(rows, panels, out);
}

void least_product(MatrixView rows, const IntegerPanels& panels, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(least_product)(rows, panels, out);
}

}  // namespace andon::kernels
#endif
