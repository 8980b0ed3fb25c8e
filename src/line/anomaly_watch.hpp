#pragma once

#include "data/stream/stream_row.hpp"
#include "engine/events.hpp"
#include "line/event_log.hpp"
#include "line/event_signature.hpp"

namespace andon::line {

Mark mark_of(const Moment& moment, const Schema& schema);

/// Follows the events of events.csv as they grow. In a table, each row that alarms is one.
class AnomalyWatch {
 public:
  AnomalyWatch(const DetectorModel& model, EventLog& event_log)
      : model_(model), event_log_(event_log), tracker_(model) {}

  void add(const Moment& moment, const ScoredRows& scored_rows, std::size_t row, const data::StreamRow& read);
  void interrupt() { end(tracker_.close()); }
  bool in_clear_fault() const { return clear_; }
  /// Brings the event log's open event up to date.
  void refresh();

  void save(Writer out) const {
    out.array("sides", sides_);
    tracker_.save(std::move(out));
  }
  void load(const Reader& in);

 private:
  void describe(const Event& event, StoredEvent& stored) const;
  void end(const std::optional<Event>& event);

  const DetectorModel& model_;
  EventLog& event_log_;
  EventTracker tracker_;
  EventSignature signature_;
  /// By column: in how many more of the event's alarms it read high than low.
  std::vector<double> sides_ = std::vector<double>(model_.schema.columns.size());
  bool clear_ = false;  // these two have been announced
  bool named_ = false;
};

}  // namespace andon::line
