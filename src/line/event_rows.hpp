// The rows behind an event. An answered event keeps a copy of them, since the history moves on.
#pragma once

#include <optional>

#include "line/event_store.hpp"
#include "line/history.hpp"

namespace andon::line {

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
