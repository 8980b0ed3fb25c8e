#pragma once

#include "engine/sensor_health.hpp"
#include "line/event_log.hpp"

namespace andon::line {

/// Raises an event while a sensor sticks or gives no readings, which could hide a fault from the scores.
class SensorWatch {
 public:
  explicit SensorWatch(const DetectorModel& model) : model_(model), health_(model) {}

  /// The row is the event log's last.
  void add(std::span<const double> row, Rest rest, EventLog& event_log);
  /// Raises an event while rows come at another time step, or hold a sensor that the model never learnt.
  void check_inputs(std::span<const double> row, double time, EventLog& event_log);
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  const DetectorModel& model_;
  double last_time_ = NAN;
  int other_steps_ = 0;
  SensorHealth health_;
};

}  // namespace andon::line
