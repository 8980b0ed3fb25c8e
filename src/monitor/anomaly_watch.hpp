#pragma once

#include "data/stream/stream_row.hpp"
#include "monitor/imprint.hpp"
#include "monitor/ledger.hpp"
#include "pipeline/events.hpp"

namespace andon::monitor {

Mark mark_of(const Moment& moment, const Schema& schema);

/// Follows the events of events.csv as they grow. In a table, each row that alarms is one.
class AnomalyWatch {
 public:
  AnomalyWatch(const Model& model, Ledger& ledger) : model_(model), ledger_(ledger), tracker_(model) {}

  void add(const Moment& moment, const Judgement& judgement, std::size_t row, const data::StreamRow& read);
  void interrupt() { end(tracker_.close()); }
  bool in_clear_fault() const { return clear_; }
  /// Brings the ledger's open event up to date.
  void refresh();

  void save(Writer out) const { tracker_.save(std::move(out)); }
  void load(const Reader& in);

 private:
  void describe(const Event& event, StoredEvent& stored) const;
  void end(const std::optional<Event>& event);

  const Model& model_;
  Ledger& ledger_;
  EventTracker tracker_;
  Imprint imprint_;
  bool clear_ = false;  // these two have been announced
  bool named_ = false;
};

}  // namespace andon::monitor
