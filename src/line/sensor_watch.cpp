#include "line/sensor_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kFirstRows = 20;  // in which a sensor should have been heard from
constexpr int kOtherSteps = 30;         // more of them than of usual ones, before the scores are doubted

}  // namespace

/// A sensor that sends only its changes may have nothing to say at first.
std::size_t SensorWatch::most_gaps(std::size_t input) const {
  if (!std::isnan(sensors_[input].stillness.value)) return least_outage(model_, input);
  if (!model_.schema.columns[model_.encoder.column(input)].holds) return kFirstRows;
  const std::size_t longest = model_.encoder.statistics(input).longest_still;
  return longest == 0 ? kStillnessRatio * kLeastStillRows : std::max(kLeastStillRows, 2 * longest);
}

void SensorWatch::check_inputs(std::span<const double> row, double time, EventLog& event_log) {
  const double step = time - std::exchange(last_time_, time);
  if (step > 0 && model_.kind == Kind::series) {
    other_steps_ = std::clamp(other_steps_ + (step_against_healthy(model_, step) != 0 ? 1 : -4), 0, kOtherSteps);
    if (other_steps_ == 0 && !event_log.open_events().empty()) event_log.close("unjudged/", event_log.last());
    if (other_steps_ == kOtherSteps)
      event_log.raise("unjudged/",
                      "The rows have another time step than the healthy ones, so their scores cannot be trusted.");
  }
  for (std::size_t column = 0, input = 0; column < row.size() && sensors_.size() < row.size(); ++column) {
    const ColumnSpec& spec = model_.schema.columns[column];
    if (input < sensors_.size() && model_.encoder.column(input) == column) {
      ++input;
    } else if (spec.type != ColumnType::counter && !std::isnan(row[column]) &&
               event_log.find("unjudged/" + spec.name) == nullptr) {
      event_log.raise(
          "unjudged/" + spec.name,
          fmt::format("{} is not judged, since the healthy rows had no reading of it. Retrain to include it.",
                      spec.name));
    }
  }
}

void SensorWatch::add(std::span<const double> row, EventLog& event_log) {
  for (std::size_t input = 0; input < sensors_.size(); ++input) {
    SensorState& sensor = sensors_[input];
    const std::size_t column = model_.encoder.column(input);
    const Encoder::InputStatistics& statistics = model_.encoder.statistics(input);
    const double before = sensor.stillness.value;
    sensor.add(row[column], statistics);
    const bool is_gap = std::isnan(row[column]);
    const bool moved = !is_gap && (row[column] != before || statistics.longest_still == 0);
    const bool steady = sensor.readings > kLongestBlink || sensor.more_gaps < kMoreGaps / 2;
    const bool dead = sensor.gaps >= most_gaps(input) && outlasts_healthy_gaps(model_, input, sensor.gaps);
    const bool patchy = sensor.keeps_dropping_out() && !std::isnan(sensor.stillness.value);
    if (sensor.failed ? !(moved && steady) : !dead && !patchy && !statistics.is_stuck(sensor.stillness.run)) continue;

    sensor.failed = !sensor.failed;
    const std::string& name = model_.schema.columns[column].name;
    if (!sensor.failed) {
      sensor.more_gaps = 0;
      event_log.close("stuck/" + name, event_log.last());
      continue;
    }
    StoredEvent& event = event_log.open("stuck/" + name, event_log.last());
    event.body["cause"] = name;
    std::string trouble = "has not changed for " + counted(sensor.stillness.run, "row");
    if (is_gap) trouble = "has had no reading for " + counted(sensor.gaps, "row");
    if (patchy && !dead) trouble = "lacks far more readings than when it was healthy";
    event.body["text"] = fmt::format("{} {}. Check the sensor.", name, trouble);
    event_log.announce(event);
  }
}

void SensorWatch::rest() {
  for (SensorState& sensor : sensors_) sensor.gaps = sensor.stillness.run = 0;
}

void SensorWatch::save(Writer out) const {
  save_sensors(sensors_, out);
  out.count("other_steps", static_cast<std::size_t>(other_steps_));
}

void SensorWatch::load(const Reader& in) {
  if (in.has("other_steps")) other_steps_ = static_cast<int>(in.count("other_steps", kOtherSteps));
  load_sensors(in, sensors_);
}

}  // namespace andon::line
