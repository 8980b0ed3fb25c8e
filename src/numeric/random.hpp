#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace andon {

/// SplitMix64 (Steele et al., 2014). The standard distributions differ between libraries, and results must not.
class Random {
 public:
  /// Each `stream` of a seed is independent of the others.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  std::size_t below(std::size_t bound) { return next() % bound; }
  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  /// Of mean 0 and deviation 1.
  double normal();
  /// At most `count` different indices below `population`, in random order.
  std::vector<std::size_t> sample(std::size_t population, std::size_t count);

 private:
  std::uint64_t next();

  std::uint64_t state_;
};

}  // namespace andon
