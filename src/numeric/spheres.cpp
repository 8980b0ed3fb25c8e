#include "numeric/spheres.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/spheres.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr float kSlack = 1e-4F;

struct Covering {
  std::span<const float> distances;
  const float* radii;
  const float* values;
  std::size_t sets;
  std::size_t done = 0;  // sets
  float sum = 0;
  float least = INFINITY;

  /// As many further sets as fill whole vectors.
  template <class Tag>
  HWY_INLINE void add_sets(Tag tag) {
    auto sums = hn::Zero(tag);
    auto nearest = hn::Set(tag, least);
    for (; done + hn::Lanes(tag) <= sets; done += hn::Lanes(tag)) {
      auto smallest = hn::Set(tag, INFINITY);
      auto value = hn::Set(tag, 1);
      for (std::size_t s = done; s < distances.size(); s += sets) {
        const auto distance = hn::LoadU(tag, &distances[s]);
        const auto radius = hn::LoadU(tag, radii + s);
        const auto better =
            hn::And(hn::Le(distance, hn::Mul(radius, hn::Set(tag, 1 + kSlack))), hn::Lt(radius, smallest));
        smallest = hn::IfThenElse(better, radius, smallest);
        value = hn::IfThenElse(better, hn::LoadU(tag, values + s), value);
        nearest = hn::Min(nearest, distance);
      }
      sums = hn::Add(sums, value);
    }
    sum += hn::GetLane(hn::SumOfLanes(tag, sums));
    least = hn::GetLane(hn::MinOfLanes(tag, nearest));
  }
};

}  // namespace

Cover cover(std::span<const float> distances, std::span<const float> radii, std::span<const float> values,
            std::size_t sets) {
  constexpr hn::CappedTag<float, 16> kWide;
  Covering covering{distances, radii.data(), values.data(), sets};
  covering.add_sets(kWide);
  covering.add_sets(hn::CappedTag<float, 4>());
  covering.add_sets(hn::CappedTag<float, 1>());

  std::size_t nearest = 0;
  while (nearest + hn::Lanes(kWide) < distances.size() &&
         hn::AllFalse(kWide, hn::Eq(hn::LoadU(kWide, &distances[nearest]), hn::Set(kWide, covering.least)))) {
    nearest += hn::Lanes(kWide);
  }
  while (nearest + 1 < distances.size() && distances[nearest] != covering.least) ++nearest;
  return {covering.sum / static_cast<float>(sets), nearest};
}

}  // namespace andon::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon::kernels {

HWY_EXPORT(cover);

Cover cover(std::span<const float> distances, std::span<const float> radii, std::span<const float> values,
            std::size_t sets) {
  return HWY_DYNAMIC_DISPATCH(cover)(distances, radii, values, sets);
}

}  // namespace andon::kernels
#endif
