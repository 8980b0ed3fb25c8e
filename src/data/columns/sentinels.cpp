#include "data/columns/sentinels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace andon::data {
namespace {

constexpr double kExtreme = 1e30;  // and beyond: the limits of float and double, and fill values near them

bool is_well_known(double value) {
  // clang-format off
  static constexpr std::array kKnown{
      -9223372036854775808.0, -2147483648.0, -2147483647.0, -9999999.0, -999999.0, -99999.9, -99999.0, -9999.99, -9999.9,
      -9999.0, -7999.0, -999.99, -999.9, -999.25, -999.0, -99.99, -99.9, -99.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99,
      99999.0, 99999.9, 999999.0};
  // clang-format on
  static_assert(std::ranges::is_sorted(kKnown));
  if (std::abs(value) >= kExtreme || std::ranges::binary_search(kKnown, value)) return true;
  // The limits of registers, also where they count tenths, hundredths or thousandths.
  for (const double limit : {32767.0, -32767.0, -32768.0, 65535.0, 2147483647.0, -2147483648.0, 4294967295.0}) {
    for (const double scale : {1.0, 10.0, 100.0, 1000.0}) {
      if (std::abs(value * scale - limit) <= (scale == 1 ? 0 : 0.002)) return true;  // as a float holds it
    }
  }
  return false;
}

bool lies_far_outside(double value, double low, double high) {
  const double distance = std::max(low - value, value - high);
  if (value < 0 && low >= 0) return true;
  return distance > high - low && distance > std::abs(value) / 2;
}

}  // namespace

void find_sentinels(std::span<const double> cells, ColumnSpec& spec) {
  constexpr std::size_t kMostListed = 64;
  std::set<double> suspects;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double cell : cells) {
    if (std::isnan(cell) || (cell >= low && cell <= high)) continue;
    if (is_well_known(cell) && (suspects.size() < kMostListed || suspects.contains(cell))) {
      suspects.insert(cell);
    } else {
      low = std::min(low, cell);
      high = std::max(high, cell);
    }
  }
  const bool any_reading = low <= high;
  spec.low = low;
  spec.high = high;
  for (const double suspect : suspects) {
    if (any_reading ? lies_far_outside(suspect, low, high) : suspect <= -999 || suspect >= kExtreme) {
      spec.sentinels.push_back(suspect);
    } else {
      spec.low = std::min(spec.low, suspect);
      spec.high = std::max(spec.high, suspect);
    }
  }
  if (spec.low > spec.high) spec.low = spec.high = 0;
}

bool is_sentinel(double value, double before, const ColumnSpec& spec) {
  if (std::isnan(value) || (value >= spec.low && value <= spec.high)) return false;
  const bool is_listed = std::ranges::find(spec.sentinels, value) != spec.sentinels.end();
  if (!is_listed && !(is_well_known(value) && lies_far_outside(value, spec.low, spec.high))) return false;
  return !(std::abs(before - value) < std::max(spec.low - value, value - spec.high) / 2);
}

}  // namespace andon::data
