#pragma once

#include <functional>
#include <span>

#include "data/table.hpp"
#include "engine/scores.hpp"
#include "line/event_log.hpp"

namespace andon::line {

/// Drift is a lasting excess of raised scores outside clear faults: a tenth of healthy items score above 1, and here
/// more than half do.
class DriftWatch {
 public:
  /// Is given the columns that are most to blame, and names any sensor whose drift a new fit would hide.
  using DriftingSensor = std::function<std::string(std::span<const Share> blame)>;

  /// `memory` is in items. `columns`, which outlive it, are empty for images.
  DriftWatch(double memory, std::span<const ColumnSpec> columns, DriftingSensor drifting_sensor = {})
      : memory_(memory), columns_(columns), drifting_sensor_(std::move(drifting_sensor)), blame_(columns.size()) {}

  void add(float score, std::span<const float> shares, EventLog& event_log);
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  /// Says whether the event's proposal has changed.
  bool describe(StoredEvent& event) const;

  double memory_;
  std::span<const ColumnSpec> columns_;
  DriftingSensor drifting_sensor_;
  double raised_ = 0.1;  // these two are moving averages
  std::vector<double> blame_;
  bool open_ = false;
};

}  // namespace andon::line
