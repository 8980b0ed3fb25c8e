#include "numeric/soft_maximum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/soft_maximum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kValues;
using Values = hn::Vec<decltype(kValues)>;
constexpr std::size_t kStep = hn::MaxLanes(kValues);
constexpr float kLeastExponent = -60;  // keeps products of the results clear of denormal numbers, which are slow

/// As 2^whole * 2^fraction, for x <= 0. Half the work of Highway's, which serves any x to the last bit.
HWY_INLINE Values exponential(Values x) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  const Values power = hn::Mul(hn::Max(x, hn::Set(kValues, kLeastExponent)), hn::Set(kValues, 1 / kLn2));
  const Values whole = hn::Round(power);
  const Values rest = hn::Mul(hn::Sub(power, whole), hn::Set(kValues, kLn2));
  Values series = hn::Set(kValues, 1.0F / 720);
#pragma GCC unroll 6
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, hn::Set(kValues, term));
  }
  constexpr hn::RebindToSigned<decltype(kValues)> kBits;
  return hn::BitCast(kValues, hn::Add(hn::BitCast(kBits, series), hn::ShiftLeft<23>(hn::ConvertTo(kBits, whole))));
}

}  // namespace

SoftMaximum soft_maximum(std::span<const float> values) {
  const std::size_t whole = values.size() - values.size() % kStep;
  HWY_ALIGN float last[kStep];
  std::fill_n(last, kStep, -INFINITY);
  std::ranges::copy(values.subspan(whole), last);

  Values peaks = hn::Load(kValues, last);
  for (std::size_t i = 0; i < whole; i += kStep) peaks = hn::Max(peaks, hn::LoadU(kValues, &values[i]));
  const Values peak = hn::MaxOfLanes(kValues, peaks);

  Values sums = exponential(hn::Sub(hn::Load(kValues, last), peak));
  for (std::size_t i = 0; i < whole; i += kStep) {
    sums = hn::Add(sums, exponential(hn::Sub(hn::LoadU(kValues, &values[i]), peak)));
  }

  std::size_t largest = 0;
  while (largest < whole && hn::AllFalse(kValues, hn::Eq(hn::LoadU(kValues, &values[largest]), peak))) largest += kStep;
  while (largest + 1 < values.size() && values[largest] != hn::GetLane(peak)) ++largest;
  return {hn::GetLane(peak) + std::log(static_cast<double>(hn::GetLane(hn::SumOfLanes(kValues, sums)))),
          std::min(largest, values.size() - 1)};
}

void exponentiate(std::span<float> values) {
  std::size_t i = 0;
  for (; i + kStep <= values.size(); i += kStep) {
    hn::StoreU(exponential(hn::LoadU(kValues, &values[i])), kValues, &values[i]);
  }
  for (; i < values.size(); ++i) values[i] = hn::GetLane(exponential(hn::Set(kValues, values[i])));
}

float soft_weights(std::span<float> values) {
  Values peaks = hn::LoadU(kValues, values.data());
  for (std::size_t i = 0; i < values.size(); i += kStep) peaks = hn::Max(peaks, hn::LoadU(kValues, &values[i]));
  const Values peak = hn::MaxOfLanes(kValues, peaks);
  Values sums = hn::Zero(kValues);
  for (std::size_t i = 0; i < values.size(); i += kStep) {
    const Values weights = exponential(hn::Sub(hn::LoadU(kValues, &values[i]), peak));
    hn::StoreU(weights, kValues, &values[i]);
    sums = hn::Add(sums, weights);
  }
  return hn::GetLane(hn::SumOfLanes(kValues, sums));
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(soft_maximum);
HWY_EXPORT(exponentiate);
HWY_EXPORT(soft_weights);

SoftMaximum soft_maximum(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(soft_maximum)(values); }

void exponentiate(std::span<float> values) { HWY_DYNAMIC_DISPATCH(exponentiate)(values); }

float soft_weights(std::span<float> values) { return HWY_DYNAMIC_DISPATCH(soft_weights)(values); }

}  // namespace andon::kernels
#endif
