#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace andon {

/// Rising finite values under a static B+ tree, so that a search reads one cache line per factor of 16.
class RankIndex {
 public:
  static constexpr std::size_t kFanOut = 16;
  struct alignas(64) Node {
    float keys[kFanOut];
  };

  RankIndex() = default;
  explicit RankIndex(std::span<const float> sorted);

  std::span<const float> sorted() const { return {reinterpret_cast<const float*>(nodes_.data()), size_}; }
  /// For each value, how many of the sorted ones are below it, and how many are at most it.
  void count(std::span<const float> values, std::uint32_t* below, std::uint32_t* at_most) const;

 private:
  std::size_t size_ = 0;
  std::vector<Node> nodes_;          // level after level, from the leaves up; each level ends in infinities
  std::vector<std::size_t> levels_;  // where each begins, from the root down
};

}  // namespace andon
