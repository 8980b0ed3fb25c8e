#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/context.hpp"

namespace andon {

/// Splits `count` rows into parts, and has `gather(sums, begin, end)` add each to its own copy of `empty`, which holds
/// `numbers` numbers. The parts do not depend on the thread count, so neither does what is made of them in order.
template <class Sums, class Gather>
std::vector<Sums> gather_parts(const Context& ctx, std::size_t count, const Sums& empty, std::size_t numbers,
                               Gather gather) {
  const std::size_t least_rows = std::clamp<std::size_t>(numbers / 16, 512, 2500);  // to repay copying the sums
  constexpr std::size_t kMostParts = 16;
  constexpr std::size_t kMostNumbers = std::size_t{1} << 23U;
  const std::size_t wanted =
      std::clamp<std::size_t>(std::min(count / least_rows, kMostNumbers / (numbers + 1)), 1, kMostParts);
  std::vector<Sums> parts(wanted, empty);
  parallel_each(ctx, wanted, [&](std::size_t p) { gather(parts[p], count * p / wanted, count * (p + 1) / wanted); });
  return parts;
}

}  // namespace andon
