#pragma once

#include <vector>

#include "engine/alarm_tally.hpp"
#include "engine/events.hpp"
#include "engine/explain.hpp"
#include "engine/input_watch.hpp"

namespace andon {

/// Sums up scored rows as they arrive, in memory that does not grow with them.
class Findings {
 public:
  explicit Findings(const DetectorModel& model);

  /// Takes `scored_rows`, which is of the table's rows from `begin` on.
  void add(const Table& table, std::size_t begin, const ScoredRows& scored_rows);
  /// Ends any open event: the next rows are known to be healthy.
  void interrupt();
  /// The events that have ended since the last call.
  std::vector<Event> take_events();
  /// Ends any open event, and warns of what InputWatch noticed and of rows without readings.
  Verdict finish(const Context& ctx);
  /// A table's highest scores, highest first. The deviations hold only their blame.
  std::vector<ExplainedRow> top_rows() const;

 private:
  struct Ranked {
    float score;
    ExplainedRow row;
  };

  void rank(float score, std::span<const float> shares);
  void keep(std::optional<Event> event);

  const DetectorModel& model_;
  EventTracker tracker_;
  std::vector<Event> events_;
  Event extremes_;  // the highest peak and the most alarms among the events beyond chance
  Verdict verdict_;
  std::vector<double> blame_;
  AlarmTally tally_;
  std::vector<Ranked> top_;
  InputWatch inputs_;
};

}  // namespace andon
