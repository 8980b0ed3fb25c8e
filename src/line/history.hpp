// An asset's latest rows and a sample of its older ones, on which a new version is tried and a new fit is made.
#pragma once

#include <optional>

#include "data/stream/stream_row.hpp"
#include "data/table.hpp"
#include "line/event_store.hpp"
#include "line/state_store.hpp"

namespace andon::line {

/// Rows with their positions among all that the asset has scored, rising.
struct KeptRows {
  Table table;
  std::vector<std::uint64_t> positions;

  /// Gives the rows whose positions lie from `first` to `last`, as [begin, end).
  std::pair<std::size_t, std::size_t> span_of(std::size_t first, std::size_t last) const;
};

/// `schema` names the columns and their levels.
std::string pack_rows(const KeptRows& rows, const Schema& schema, std::size_t begin, std::size_t end);
/// Adds them in the terms of the table's schema, which gains any new levels; or nothing, if they lack a column of it.
void unpack_rows(std::string_view packed, KeptRows& into);

KeptRows no_rows(const Schema& schema);
KeptRows load_history(const StateStore& state_store, const std::string& asset, const Schema& schema);

class HistoryWriter {
 public:
  /// `schema` outlives it.
  explicit HistoryWriter(const Schema& schema) : schema_(schema), recent_(no_rows(schema)) {}

  void add(const data::StreamRow& row, std::size_t position);
  void store(const StateStore& state_store, const std::string& asset);

 private:
  const Schema& schema_;
  KeptRows recent_;  // the last block, which is written again until it is full
  std::size_t stored_ = 0;
};

// The rows behind an event. An answered event keeps a copy of them, since the history moves on.

/// Gives the column that an event of a stuck or dead sensor names. It is empty for any other event.
std::string sensor_of(const StoredEvent& event);

/// Gives the event's rows, as [begin, end). Those of a stuck sensor and of drift begin before the event opened.
std::pair<std::size_t, std::size_t> rows_behind(const StoredEvent& event, const KeptRows& rows);

struct EventRows {
  KeptRows rows;          // after some that lead up to it
  std::size_t begin = 0;  // of its own
};

/// Reads the event's copy of its rows, or else the history, in the history's schema. Gives nothing if neither has them.
std::optional<EventRows> event_rows(const StateStore& state_store, const StoredEvent& event, const KeptRows& history);

/// Packs the event's rows with those that lead up to them. The text is empty if the history has none.
std::string packed_rows_of(const StoredEvent& event, const KeptRows& history);
/// Stores them with the event, unless it already has more.
void keep_rows_of(const StateStore& state_store, const StoredEvent& event, const std::string& packed);

}  // namespace andon::line
