// The quality that historians and gateways give with a reading.
#pragma once

#include <cmath>
#include <cstdint>

namespace andon::data {

inline constexpr double kGoodOpcQuality = 192;

/// `good` is the code of a good reading: 192 in OPC DA, 0 in OPC UA, and others in other schemes.
inline bool is_bad_quality_code(double code, double good) {
  if (code == good) return false;
  if (std::isnan(code) || code <= 0 || code >= 0x1p32) return true;
  if (good == 100) return code < 50;  // the percentage of good samples
  const auto bits = static_cast<std::uint32_t>(code);
  constexpr std::uint32_t kSparkplugStale = 500;  // which would pass the mask of OPC DA
  if (good == kGoodOpcQuality) return (bits & 0xC0U) != 0xC0U || bits == kSparkplugStale || bits > 0xFFFFU;
  return good != 0 || bits < 0x400U || bits >> 30U != 0;  // OPC UA's good codes may have flags
}

}  // namespace andon::data
