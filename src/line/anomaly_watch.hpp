#pragma once

#include "engine/findings.hpp"
#include "line/event_log.hpp"
#include "line/event_signature.hpp"

namespace andon::line {

/// Puts the events of a detector's findings into the log as they grow. In a table, each row that alarms is an event.
class AnomalyWatch {
 public:
  AnomalyWatch(const DetectorModel& model, Findings& findings, EventLog& event_log)
      : model_(model), findings_(findings), event_log_(event_log) {}

  /// `item` is the row's id.
  void add(const JudgedRow& row, const std::string& item);
  void interrupt();
  bool in_clear_fault() const { return clear_; }
  /// Brings the event log's open event up to date.
  void refresh();

  void save(Writer& out) const { out.array("sides", sides_); }
  /// The findings must have been loaded first.
  void load(const Reader& in);

 private:
  void announce(const Event& event, const JudgedRow& row, const std::string& item);
  void describe(const Event& event, StoredEvent& stored) const;
  void end(const Event& event);

  const DetectorModel& model_;
  Findings& findings_;
  EventLog& event_log_;
  EventSignature signature_;
  /// For each column, in how many more of the event's alarms it read high than low.
  std::vector<double> sides_ = std::vector<double>(model_.schema.columns.size());
  bool clear_ = false;  // it has been announced as beyond chance
  bool named_ = false;  // it has been announced as a known fault
};

}  // namespace andon::line
