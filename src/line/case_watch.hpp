#pragma once

#include "engine/findings.hpp"
#include "line/event_log.hpp"

namespace andon::line {

/// Tells of each case as it opens, gets worse and closes. A notice also raises an event, so that the board shows it.
class CaseWatch {
 public:
  CaseWatch(const DetectorModel& model, EventLog& event_log) : model_(model), event_log_(event_log) {}

  void add(const JudgedRow& row);
  /// The cases cannot be followed any further, though they may not be over.
  void interrupt(std::span<const Case> open_cases);

 private:
  void tell(const Case& record, const char* state);

  const DetectorModel& model_;
  EventLog& event_log_;
};

}  // namespace andon::line
