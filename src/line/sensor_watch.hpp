#pragma once

#include "engine/input_watch.hpp"
#include "line/event_log.hpp"

namespace andon::line {

/// Raises an event while a sensor sticks or gives no readings, which could hide a fault from the scores.
class SensorWatch {
 public:
  explicit SensorWatch(const DetectorModel& model) : model_(model), sensors_(model.encoder.size()) {}

  /// The row is the event log's last.
  void add(std::span<const double> row, EventLog& event_log);
  /// Raises an event while rows come at another time step, or hold a sensor that the model never learnt.
  void check_inputs(std::span<const double> row, double time, EventLog& event_log);
  /// While the plant stands still, so do its sensors.
  void rest();
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  std::size_t most_gaps(std::size_t input) const;

  const DetectorModel& model_;
  double last_time_ = NAN;
  int other_steps_ = 0;
  std::vector<SensorState> sensors_;  // by input
};

}  // namespace andon::line
