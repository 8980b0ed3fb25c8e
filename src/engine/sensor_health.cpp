#include "engine/sensor_health.hpp"

#include <algorithm>

namespace andon {
namespace {

constexpr std::size_t kFirstRows = 20;  // in which a sensor should have been heard from

}  // namespace

/// A sensor that sends only its changes may have nothing to say at first.
std::size_t SensorHealth::most_gaps(std::size_t input) const {
  if (!std::isnan(sensors_[input].stillness.value)) return least_outage(model_, input);
  if (!model_.schema.columns[model_.encoder.column(input)].holds) return kFirstRows;
  const std::size_t longest = model_.encoder.statistics(input).longest_still;
  return longest == 0 ? kStillnessRatio * kLeastStillRows : std::max(kLeastStillRows, 2 * longest);
}

void SensorHealth::add(std::span<const double> row, Rest rest, const Change& on_change) {
  for (std::size_t input = 0; input < sensors_.size(); ++input) {
    SensorState& sensor = sensors_[input];
    const std::size_t column = model_.encoder.column(input);
    if (sensor.rests(model_, column, rest)) continue;
    const Encoder::InputStatistics& statistics = model_.encoder.statistics(input);
    const double before = sensor.stillness.value;
    sensor.add(row[column], statistics);
    const bool is_gap = std::isnan(row[column]);
    const bool moved = !is_gap && (row[column] != before || statistics.longest_still == 0);
    const bool steady = sensor.readings > kLongestBlink || sensor.more_gaps < kMoreGaps / 2;
    const auto is_dead_after = [&](std::size_t gaps) {
      return gaps >= most_gaps(input) && outlasts_healthy_gaps(model_, input, gaps);
    };
    const bool dead = is_gap && is_dead_after(sensor.gaps);
    if (sensor.failed && dead && !is_dead_after(sensor.gaps - 1)) on_change(column, Symptom::dead, sensor.gaps);
    const bool patchy = sensor.keeps_dropping_out() && !std::isnan(sensor.stillness.value);
    if (sensor.failed ? !(moved && steady) : !dead && !patchy && !statistics.is_stuck(sensor.stillness.run)) continue;

    sensor.failed = !sensor.failed;
    if (!sensor.failed) {
      sensor.more_gaps = 0;
      on_change(column, Symptom::none, 0);
    } else if (patchy && !dead) {
      on_change(column, Symptom::patchy, sensor.gaps);
    } else {
      on_change(column, is_gap ? Symptom::dead : Symptom::stuck, is_gap ? sensor.gaps : sensor.stillness.run);
    }
  }
}

}  // namespace andon
