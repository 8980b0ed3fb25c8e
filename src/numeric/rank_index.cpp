#include "numeric/rank_index.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "numeric/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/rank_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace andon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Takes each value from its node in `level` to its node in the next; from a leaf, to its rank.
void descend(const RankIndex::Node* level, std::span<const float> values, bool with_equals, std::uint32_t* places) {
  constexpr hn::CappedTag<float, RankIndex::kFanOut> kKeys;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = hn::Set(kKeys, std::min(values[i], FLT_MAX));
    std::size_t passed = 0;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < RankIndex::kFanOut; k += hn::MaxLanes(kKeys)) {
      const auto keys = hn::Load(kKeys, level[places[i]].keys + k);
      passed += hn::CountTrue(kKeys, with_equals ? hn::Le(keys, value) : hn::Lt(keys, value));
    }
    places[i] = static_cast<std::uint32_t>(places[i] * RankIndex::kFanOut + passed);
  }
}

}  // namespace andon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace andon {

HWY_EXPORT(descend);

// A key is the last key of its child.
RankIndex::RankIndex(std::span<const float> sorted) : size_(sorted.size()) {
  nodes_.reserve(size_ / (kFanOut - 1) + kFanOut);
  std::vector<float> upper;
  for (std::span<const float> keys = sorted;; keys = upper) {
    levels_.insert(levels_.begin(), nodes_.size());
    std::vector<float> lasts;
    for (; keys.size() >= kFanOut; keys = keys.subspan(kFanOut)) {
      std::copy_n(keys.begin(), kFanOut, nodes_.emplace_back().keys);
      lasts.push_back(keys[kFanOut - 1]);
    }
    std::ranges::fill(nodes_.emplace_back().keys, INFINITY);
    std::ranges::copy(keys, nodes_.back().keys);
    if (lasts.empty()) return;
    upper = std::move(lasts);
  }
}

// The searches go in step, so that their waits for memory overlap.
void RankIndex::count(std::span<const float> values, std::uint32_t* below, std::uint32_t* at_most) const {
  const auto search = [&](bool with_equals, std::uint32_t* places) {
    std::fill_n(places, values.size(), 0);
    for (const std::size_t level : levels_) HWY_DYNAMIC_DISPATCH(descend)(&nodes_[level], values, with_equals, places);
  };
  search(false, below);
  const std::span<const float> keys = sorted();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto equal = [&](std::size_t place) { return place < keys.size() && keys[place] == values[i]; };
    at_most[i] = below[i];
    if (equal(below[i]) && equal(++at_most[i])) return search(true, at_most);
  }
}

}  // namespace andon
#endif
