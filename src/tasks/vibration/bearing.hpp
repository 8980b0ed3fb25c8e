// The shaft's speed, and the rates at which each part of its bearing strikes when it is damaged.
#pragma once

#include <array>

#include "agents/request.hpp"

namespace andon {

enum Part : std::uint8_t { kOuterRace, kInnerRace, kBall, kCage };

inline constexpr std::array<std::string_view, 4> kPartNames{"outer race", "inner race", "ball", "cage"};
inline constexpr std::array<std::string_view, 4> kOrderNames{"BPFO", "BPFI", "BSF", "FTF"};

struct Bearing {
  double shaft_hertz = 0;          // as the user gave it; 0 if it is unknown
  std::array<double, 4> orders{};  // by part; 0 if it is unknown

  bool has_orders() const { return orders != std::array<double, 4>{}; }
  /// A ball's flaw strikes both races in each of its turns.
  double impacts_a_turn(std::size_t part) const { return orders[part] * (part == kBall ? 2 : 1); }
  double most_impacts_a_turn() const;
  bool is_valid() const;
};

/// Throws ErrorCode::bad_usage.
Bearing bearing_in(const VibrationOptions& options);

}  // namespace andon
