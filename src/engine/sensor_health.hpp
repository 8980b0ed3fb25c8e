#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/case.hpp"
#include "engine/input_watch.hpp"

namespace andon {

/// Tells, row by row, when a sensor sticks, dies or keeps dropping out, and when it is back.
class SensorHealth {
 public:
  /// `symptom` is Symptom::none for a sensor that is back. One that has failed may also die. `rows` is how long it has
  /// given no new reading.
  using Change = std::function<void(std::size_t column, Symptom symptom, std::size_t rows)>;

  explicit SensorHealth(const DetectorModel& model) : model_(model), sensors_(model.encoder.size()) {}

  void add(std::span<const double> row, Rest rest, const Change& on_change);
  void reset() { sensors_.assign(sensors_.size(), {}); }
  void save(Writer out) const { save_sensors(sensors_, out); }
  void load(const Reader& in) { load_sensors(in, sensors_); }

 private:
  std::size_t most_gaps(std::size_t input) const;

  const DetectorModel& model_;
  std::vector<SensorState> sensors_;  // for each input of the encoder
};

}  // namespace andon
