#include "tasks/vibration/bearing.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr double kLeastRpm = 6;
constexpr double kMostRpm = 1e6;
constexpr double kMostOrder = 100;
constexpr std::array<std::string_view, 4> kDimensions{"balls", "ball", "pitch", "angle"};

bool is_within(double value, double least, double most) { return value >= least && value <= most; }

/// A name that is not given has 0.
std::array<double, 4> values_named(const Params& given, std::span<const std::string_view, 4> names,
                                   std::string_view flag) {
  std::array<double, 4> values{};
  for (const auto& [name, value] : given.values) {
    const auto known = std::ranges::find(names, fold(name), fold);
    if (known == names.end()) {
      throw Error(ErrorCode::bad_usage, fmt::format("{} has no '{}'", flag, shortened(name)),
                  fmt::format("It takes {}", fmt::join(names, ", ")));
    }
    values[static_cast<std::size_t>(known - names.begin())] = value;
  }
  return values;
}

/// The inner race turns with the shaft, and the outer race stands.
std::array<double, 4> orders_of_geometry(const Params& given) {
  const auto [balls, ball, pitch, angle] = values_named(given, kDimensions, "--bearing");
  const bool is_bearing = is_within(balls, 3, kMostOrder) && balls == std::floor(balls) && ball > 0 && pitch > ball &&
                          is_within(angle, 0, 90);
  if (!is_bearing) {
    throw Error(
        ErrorCode::bad_usage, "--bearing describes no bearing",
        "Give the number of balls, their diameter, the larger diameter of their circle in the same unit, and any "
        "contact angle in degrees, as in balls=9,ball=7.94,pitch=39.04,angle=0");
  }
  const double ratio = ball / pitch * std::cos(angle * std::numbers::pi / 180);
  return {balls * (1 - ratio) / 2, balls * (1 + ratio) / 2, pitch / ball * (1 - ratio * ratio) / 2, (1 - ratio) / 2};
}

std::pair<double, double> range_of_order(std::size_t part) {
  return part == kCage ? std::pair(0.2, 0.8) : std::pair(0.5, kMostOrder);
}

std::optional<std::size_t> part_out_of_range(const Bearing& bearing) {
  for (std::size_t part = 0; part < bearing.orders.size(); ++part) {
    const double order = bearing.orders[part];
    const auto [least, most] = range_of_order(part);
    if (order != 0 && !is_within(order, least, most)) return part;
  }
  return {};
}

}  // namespace

bool Bearing::is_valid() const {
  return (shaft_hertz == 0 || is_within(shaft_hertz, kLeastRpm / 60, kMostRpm / 60)) && !part_out_of_range(*this);
}

double Bearing::most_impacts_a_turn() const {
  return std::max(
      {impacts_a_turn(kOuterRace), impacts_a_turn(kInnerRace), impacts_a_turn(kBall), impacts_a_turn(kCage)});
}

Bearing bearing_in(const VibrationOptions& options) {
  const bool has_geometry = !options.bearing.values.empty();
  if (has_geometry && !options.fault_orders.values.empty())
    throw Error(ErrorCode::bad_usage, "--fault-orders and --bearing both describe the bearing", "Give one of them");
  const Bearing bearing{options.rpm.value_or(0) / 60,
                        has_geometry ? orders_of_geometry(options.bearing)
                                     : values_named(options.fault_orders, kOrderNames, "--fault-orders")};
  if (options.rpm && !is_within(*options.rpm, kLeastRpm, kMostRpm))
    throw Error(ErrorCode::bad_usage, "--rpm is out of range",
                fmt::format("Give {:.0f} to {:.0f} turns a minute", kLeastRpm, kMostRpm));
  if (bearing.has_orders() && !options.rpm)
    throw Error(ErrorCode::bad_usage, "A bearing's orders are multiples of the shaft's speed", "Give that with --rpm");
  if (const std::optional<std::size_t> part = part_out_of_range(bearing)) {
    const auto [least, most] = range_of_order(*part);
    throw Error(ErrorCode::bad_usage, fmt::format("The order {} is {:.4g}", kOrderNames[*part], bearing.orders[*part]),
                fmt::format("Give a multiple of the shaft's speed from {} to {}, and not a frequency", least, most));
  }
  return bearing;
}

}  // namespace andon
