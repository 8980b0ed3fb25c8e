#include "tasks/detect/thinning.hpp"

#include <algorithm>
#include <cmath>

namespace andon::report {

std::vector<std::size_t> bucket_ends(std::size_t rows, std::span<const Zone> zones) {
  std::vector<std::size_t> ends;
  for (std::size_t begin = 0; begin < rows; begin = ends.back()) {
    std::size_t end = rows;
    for (const Zone& zone : zones) {
      if (begin < zone.begin) {
        end = std::min(end, zone.begin);
      } else if (begin < zone.end) {
        const std::size_t size = (zone.end - zone.begin + zone.buckets - 1) / zone.buckets;
        end = std::min({end, begin + size, zone.end});
      }
    }
    ends.push_back(end);
  }
  return ends;
}

std::vector<std::size_t> extreme_rows(std::span<const double> values, std::span<const std::size_t> ends) {
  std::vector<std::size_t> kept;
  kept.reserve(2 * ends.size());
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    std::size_t least = begin;
    std::size_t most = end - 1;
    if (end - begin > 2) {
      for (std::size_t row = begin; row < end; ++row) {
        if (values[row] < values[least] || std::isnan(values[least])) least = row;
        if (values[row] > values[most] || std::isnan(values[most])) most = row;
      }
    }
    kept.push_back(std::min(least, most));
    if (least != most) kept.push_back(std::max(least, most));
    begin = end;
  }
  return kept;
}

}  // namespace andon::report
