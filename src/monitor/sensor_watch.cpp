#include "monitor/sensor_watch.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace andon::monitor {
namespace {

constexpr double kRareGaps = 0.01;  // of the healthy rows

}  // namespace

void SensorWatch::add(std::span<const double> row, Ledger& ledger) {
  for (std::size_t input = 0; input < sensors_.size(); ++input) {
    Sensor& sensor = sensors_[input];
    const std::size_t column = model_.encoder.column(input);
    const double before = sensor.stillness.value;
    sensor.stillness.add(row[column]);
    sensor.gaps = std::isnan(row[column]) ? sensor.gaps + 1 : 0;
    const Encoder::Habits& habits = model_.encoder.habits(input);
    const bool moved = sensor.gaps == 0 && (row[column] != before || habits.longest_still == 0);
    const bool dead = habits.gap_share < kRareGaps && sensor.gaps >= kLeastStillRows;
    if (sensor.stuck ? !moved : !dead && !habits.is_stuck(sensor.stillness.run)) continue;

    sensor.stuck = !sensor.stuck;
    const std::string& name = model_.schema.columns[column].name;
    if (!sensor.stuck) {
      ledger.close("stuck/" + name, ledger.last());
      continue;
    }
    StoredEvent& event = ledger.open("stuck/" + name, ledger.last());
    event.body["cause"] = name;
    event.body["text"] =
        sensor.gaps > 0
            ? fmt::format("{} has had no reading for {}. Check the sensor.", name, counted(sensor.gaps, "row"))
            : fmt::format("{} has not changed for {}. Check the sensor.", name, counted(sensor.stillness.run, "row"));
    ledger.announce(event);
  }
}

void SensorWatch::rest() {
  for (Sensor& sensor : sensors_) sensor.gaps = sensor.stillness.run = 0;
}

void SensorWatch::save(Writer out) const {
  std::vector<double> values;
  std::vector<std::uint64_t> counts;
  for (const Sensor& sensor : sensors_) {
    values.push_back(sensor.stillness.value);
    counts.insert(counts.end(), {sensor.stillness.run, sensor.gaps, sensor.stuck ? 1U : 0U});
  }
  out.array("values", values);
  out.array("counts", counts);
}

void SensorWatch::load(const Reader& in) {
  const auto values = in.array<double>("values", sensors_.size());
  const auto counts = in.array<std::uint64_t>("counts", 3 * sensors_.size());
  for (std::size_t i = 0; i < sensors_.size(); ++i)
    sensors_[i] = {{values[i], counts[3 * i]}, counts[3 * i + 1], counts[3 * i + 2] == 1};
}

}  // namespace andon::monitor
