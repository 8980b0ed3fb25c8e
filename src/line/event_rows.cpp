#include "line/event_rows.hpp"

#include <algorithm>
#include <cmath>

namespace andon::line {
namespace {

constexpr std::size_t kLeadRows = 1000;
constexpr std::size_t kMostEventRows = 5000;

/// Widens [begin, end) over the rows in which the sensor had no new reading.
void widen_over_stillness(std::span<const double> values, std::size_t& begin, std::size_t& end) {
  double held = values[begin];
  const auto is_still = [&](double value) {
    if (std::isnan(held)) held = value;
    return std::isnan(value) || value == held;
  };
  while (begin > 0 && is_still(values[begin - 1])) --begin;
  while (end < values.size() && is_still(values[end - 1]) && is_still(values[end])) ++end;
}

}  // namespace

std::string sensor_of(const StoredEvent& event) { return event.is_anomaly() ? "" : text_at(event.body, "/cause"); }

std::pair<std::size_t, std::size_t> rows_behind(const StoredEvent& event, const KeptRows& rows) {
  auto [begin, end] = rows.span_of(event.first, event.is_open() && !event.is_anomaly() ? SIZE_MAX : event.last);
  if (begin == end) return {begin, end};
  if (event.body["kind"] == "drift") begin -= std::min(begin, kLeadRows);
  const std::vector<ColumnSpec>& columns = rows.table.schema.columns;
  if (const auto sensor = std::ranges::find(columns, sensor_of(event), &ColumnSpec::name); sensor != columns.end())
    widen_over_stillness(rows.table.values[sensor - columns.begin()], begin, end);
  return {begin, end};
}

std::string packed_rows_of(const StoredEvent& event, const KeptRows& history) {
  auto [begin, end] = rows_behind(event, history);
  end = std::min(end, history.span_of(event.first, event.first + kMostEventRows).second);
  return begin < end ? pack_rows(history, history.table.schema, begin - std::min(begin, kLeadRows), end) : "";
}

std::optional<EventRows> event_rows(const StateStore& state_store, const StoredEvent& event, const KeptRows& history) {
  std::string packed = state_store.db().run("SELECT rows FROM events WHERE id = ?", {event.id()}).at(0)[0];
  if (packed.empty()) packed = packed_rows_of(event, history);
  if (packed.empty()) return {};
  EventRows own{no_rows(history.table.schema)};
  unpack_rows(packed, own.rows);
  own.begin = rows_behind(event, own.rows).first;
  return own;
}

void keep_rows_of(const StateStore& state_store, const StoredEvent& event, const std::string& packed) {
  state_store.db().run(
      "UPDATE events SET rows = CAST(?1 AS BLOB) WHERE id = ?2 AND length(CAST(?1 AS BLOB)) > coalesce(length(rows), "
      "0)",
      {packed, event.id()});
}

}  // namespace andon::line
