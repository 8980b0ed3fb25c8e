#include "engine/departure.hpp"

#include <algorithm>
#include <cmath>

namespace andon {
namespace {

constexpr double kTrendWindows = 8;  // that a trend remembers
constexpr double kLeastTrendRows = 12;
constexpr double kTrendErrors = 3;
constexpr double kLeastGrowth = 0.25;  // over the remembered rows, as a share of the gap
constexpr double kLeastBend = 0.25;    // of the slope: wear seldom keeps one pace

}  // namespace

void Departure::add(double time, double reading, double expected_value, double window) {
  if (std::isnan(reading) || std::isnan(expected_value)) return;
  const double recent = std::max(2 / window, 3 / (weight + 3));
  actual = weight == 0 ? reading : actual + recent * (reading - actual);
  expected = weight == 0 ? expected_value : expected + recent * (expected_value - expected);

  weight = std::min(weight + 1, kTrendWindows * window);
  const double rate = 1 / weight;
  const double from_time = time - mean_time;
  const double from_gap = reading - expected_value - mean_gap;
  const double from_expected = expected_value - mean_expected;
  mean_time += rate * from_time;
  mean_gap += rate * from_gap;
  mean_expected += rate * from_expected;
  time_variance = (1 - rate) * (time_variance + rate * from_time * from_time);
  gap_variance = (1 - rate) * (gap_variance + rate * from_gap * from_gap);
  covariance = (1 - rate) * (covariance + rate * from_time * from_gap);
  expected_variance = (1 - rate) * (expected_variance + rate * from_expected * from_expected);
  const double fading = 1 / (kTrendWindows * window);
  highest_expected = std::fmax(expected_value, std::lerp(highest_expected, mean_expected, fading));
  lowest_expected = std::fmin(expected_value, std::lerp(lowest_expected, mean_expected, fading));
  last_time = time;
}

std::optional<Departure::Trend> Departure::trend(double correlation_rows) const {
  if (weight < kLeastTrendRows || !(time_variance > 0)) return std::nullopt;
  const double slope = covariance / time_variance;
  const double independent = std::clamp(weight / correlation_rows, 3.0, kLeastTrendRows * kLeastTrendRows);
  const double error = std::sqrt(std::max(0.0, gap_variance - slope * covariance) / time_variance / independent);
  const double gap = actual - expected;
  const bool grows = slope * gap > 0 && std::abs(slope) * std::sqrt(12 * time_variance) > kLeastGrowth * std::abs(gap);
  // After a step, the line through all the rows overshoots the latest ones, or lies far under them.
  const bool fits = std::abs(mean_gap + slope * (last_time - mean_time) - gap) < kLeastBend * 2 * std::abs(gap);
  if (!grows || !fits || std::abs(slope) < kTrendErrors * error) return std::nullopt;
  return Trend{slope, error};
}

std::optional<TimeToLimit> Departure::time_to(const Condition& limit, const std::optional<Trend>& trend) const {
  const double side = limit.is_upper_limit() ? 1 : -1;
  if (side * (actual - limit.value) >= 0) return TimeToLimit{limit.value};
  if (!trend || side * trend->slope <= 0) return std::nullopt;
  const double pace = std::abs(trend->slope);
  const double room = side * (limit.value - mean_expected - mean_gap - trend->slope * (last_time - mean_time));
  const double bend = std::clamp(2 * trend->error / pace, kLeastBend, 2 / kTrendErrors);
  const double peak = side * ((side > 0 ? highest_expected : lowest_expected) - mean_expected);
  const double high_load = std::min(peak, 2 * std::sqrt(expected_variance));
  const auto time_at = [&](double load, double share_of_pace) {
    return std::max(0.0, room - load) / (share_of_pace * pace);
  };
  return TimeToLimit{limit.value, time_at(peak, 1 + bend), time_at(high_load, 1), time_at(0.75 * high_load, 1 - bend)};
}

}  // namespace andon
