#include "engine/sensor_levels.hpp"

#include <algorithm>

namespace andon {
namespace {

constexpr double kLevelMemory = 100;  // rows
constexpr double kLeastLevelRows = 10;
constexpr double kWorse = 1.5;     // times the first jump
constexpr double kSpreadsOff = 5;  // four deviations of normal noise

}  // namespace

SensorLevels::SensorLevels(const DetectorModel& model)
    : healthy_(model.schema.columns.size()),
      levels_(healthy_.size()),
      spreads_(healthy_.size()),
      counts_(healthy_.size()) {
  for (std::size_t input = 0; input < model.encoder.size(); ++input) {
    const std::size_t column = model.encoder.column(input);
    const Encoder::InputStatistics& statistics = model.encoder.statistics(input);
    if (model.schema.columns[column].type == ColumnType::number)
      healthy_[column] = {statistics.least, model.encoder.centre(input), statistics.most};
  }
}

void SensorLevels::learn(std::span<const double> readings) {
  for (std::size_t column = 0; column < readings.size(); ++column) {
    if (std::isnan(readings[column])) continue;
    const double change = readings[column] - levels_[column];
    const double count = counts_[column] = std::min(counts_[column] + 1, kLevelMemory);
    levels_[column] += change / count;
    if (count > 1) spreads_[column] += (std::abs(change) - spreads_[column]) / (count - 1);
  }
}

bool SensorLevels::is_off(std::size_t column, double reading, double peak) const {
  const double level = levels_[column];
  const double jump = std::abs(peak - level);
  const double noise = kSpreadsOff * spreads_[column];
  if (counts_[column] < kLeastLevelRows || !(jump > noise)) return false;
  const auto [least, centre, most] = healthy_[column];
  const bool outside = peak > level ? reading > most && level <= most : reading < least && level >= least;
  const double moved = peak > level ? reading - level : level - reading;
  // A sensor that has moved towards its healthy median was off before the event, not after it.
  return moved > noise && (outside || moved > jump / 2) && std::abs(reading - centre) > std::abs(level - centre);
}

int SensorLevels::side_of(std::size_t column, double reading) const {
  if (reading > healthy_[column].most) return 1;
  if (reading < healthy_[column].least) return -1;
  const double move = reading - levels_[column];
  if (counts_[column] < kLeastLevelRows || std::isnan(move + healthy_[column].centre) ||
      std::abs(move) <= spreads_[column])
    return 0;
  return move > 0 ? 1 : -1;
}

bool SensorLevels::is_worse(std::size_t column, double reading, double peak) const {
  return std::abs(reading - levels_[column]) > kWorse * std::abs(peak - levels_[column]);
}

void SensorLevels::save(Writer& out) const {
  out.array("levels", levels_);
  out.array("spreads", spreads_);
  out.array("level_counts", counts_);
}

void SensorLevels::load(const Reader& in) {
  if (!in.has("levels")) return;
  levels_ = in.array<double>("levels", healthy_.size());
  spreads_ = in.array<double>("spreads", healthy_.size());
  counts_ = in.array<double>("level_counts", healthy_.size());
}

}  // namespace andon
