#include "line/history.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "data/layout/roles.hpp"
#include "engine/series_sample.hpp"

namespace andon::line {
namespace {

// So many of the latest rows are kept, and a sample of as many from all before them.
constexpr std::size_t kMostKeptRows = 50'000;
constexpr std::size_t kMostKeptCells = 8'000'000;
constexpr std::size_t kThinningsPerKept = 4;
constexpr std::size_t kOldBlockCells = 262'144;
constexpr std::size_t kBlockCells = 4096;
constexpr std::size_t kLeastBlockRows = 16;

template <class T>
std::span<const T> part_of(const std::vector<T>& all, std::size_t begin, std::size_t end) {
  return std::span(all).subspan(begin, end - begin);
}

template <class T>
void extend(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

void renumber_levels(std::vector<double>& values, const std::vector<std::string>& levels, ColumnSpec& spec) {
  std::map<double, double> known;
  for (double& value : values) {
    if (std::isnan(value) || value < 0 || value >= static_cast<double>(levels.size())) {
      value = NAN;
      continue;
    }
    const auto [entry, added] = known.try_emplace(value);
    if (added) {
      const std::string& level = levels[static_cast<std::size_t>(value)];
      const auto found = std::ranges::find(spec.levels, fold(level), fold);
      entry->second = static_cast<double>(found - spec.levels.begin());
      if (found == spec.levels.end()) spec.levels.push_back(level);
    }
    value = entry->second;
  }
}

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

void put_block(const StateStore& state_store, const std::string& asset, const KeptRows& rows, const Schema& schema,
               std::size_t begin, std::size_t end) {
  state_store.db().run("REPLACE INTO history VALUES (?, ?, CAST(? AS BLOB))",
                       {asset, std::to_string(rows.positions[begin]), pack_rows(rows, schema, begin, end)});
}

/// Replaces the rows before the position `recent` by a sample of at most `most`.
void thin_old_rows(const StateStore& state_store, const std::string& asset, const Schema& schema, std::size_t recent,
                   std::size_t most) {
  const std::string border = std::to_string(recent);
  KeptRows old = no_rows(schema);
  for (const Database::Row& block :
       state_store.db().run("SELECT rows FROM history WHERE asset = ? AND first < ? ORDER BY first", {asset, border}))
    unpack_rows(block[0], old);
  const std::size_t count = old.span_of(0, recent - 1).second;
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  // Without times, the sample is spread over the positions, since row numbers start again in each file.
  std::swap(old.table.row_numbers, old.positions);
  rows = series_sample(old.table, rows, most);
  std::swap(old.table.row_numbers, old.positions);
  for (std::size_t row = count; row < old.table.rows(); ++row) rows.push_back(row);

  KeptRows kept{old.table.select(rows)};
  for (const std::size_t row : rows) kept.positions.push_back(old.positions[row]);
  state_store.db().run("DELETE FROM history WHERE asset = ? AND first < ?", {asset, border});
  const std::size_t block_rows = std::max(kLeastBlockRows, kOldBlockCells / schema.columns.size());
  for (std::size_t begin = 0; begin < rows.size(); begin += block_rows)
    put_block(state_store, asset, kept, kept.table.schema, begin, std::min(rows.size(), begin + block_rows));
}

}  // namespace

std::pair<std::size_t, std::size_t> KeptRows::span_of(std::size_t first, std::size_t last) const {
  return {std::ranges::lower_bound(positions, first) - positions.begin(),
          std::ranges::upper_bound(positions, last) - positions.begin()};
}

std::string pack_rows(const KeptRows& rows, const Schema& schema, std::size_t begin, std::size_t end) {
  Writer out;
  out.array("positions", part_of(rows.positions, begin, end));
  out.array("numbers", part_of(rows.table.row_numbers, begin, end));
  if (!rows.table.times.empty()) out.array("times", part_of(rows.table.times, begin, end));
  out.texts("names", data::NameIndex::of(schema.columns).names());
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    Writer column = out.append("columns");
    column.array("values", part_of(rows.table.values[j], begin, end));
    if (schema.columns[j].type == ColumnType::category) column.texts("levels", schema.columns[j].levels);
  }
  return out.serialise();
}

void unpack_rows(std::string_view packed, KeptRows& into) {
  const Reader in(packed);
  const data::NameIndex names(in.texts("names"));
  const std::vector<Reader> columns = in.list("columns");
  Reader::require(columns.size() == names.names().size(), "columns");
  Table& table = into.table;
  std::vector<const Reader*> own;
  for (const ColumnSpec& spec : table.schema.columns) {
    const std::optional<std::size_t> place = names.find(spec.name);
    if (!place || columns[*place].has("levels") != (spec.type == ColumnType::category)) return;
    own.push_back(&columns[*place]);
  }
  const auto positions = in.array<std::uint64_t>("positions");
  for (std::size_t j = 0; j < own.size(); ++j) {
    auto values = own[j]->array<double>("values", positions.size());
    if (own[j]->has("levels")) renumber_levels(values, own[j]->texts("levels"), table.schema.columns[j]);
    extend(table.values[j], values);
  }
  if (in.has("times") && table.times.size() == table.rows())
    extend(table.times, in.array<double>("times", positions.size()));
  extend(table.row_numbers, in.array<std::uint64_t>("numbers", positions.size()));
  extend(into.positions, positions);
  const auto is_missing = [](double time) { return std::isnan(time); };
  if (!table.schema.time || table.times.size() != table.rows() ||
      std::ranges::any_of(std::span(table.times).last(positions.size()), is_missing))
    table.times.clear();
}

KeptRows no_rows(const Schema& schema) {
  return {{.schema = schema, .values = std::vector<std::vector<double>>(schema.columns.size())}};
}

KeptRows load_history(const StateStore& state_store, const std::string& asset, const Schema& schema) {
  KeptRows rows = no_rows(schema);
  for (const Database::Row& block :
       state_store.db().run("SELECT rows FROM history WHERE asset = ? ORDER BY first", {asset}))
    unpack_rows(block[0], rows);
  return rows;
}

void HistoryWriter::add(const data::StreamRow& row, std::size_t position) {
  recent_.positions.push_back(position);
  recent_.table.row_numbers.push_back(row.number);
  recent_.table.times.push_back(row.time);
  for (std::size_t j = 0; j < row.values.size(); ++j) recent_.table.values[j].push_back(row.values[j]);
}

void HistoryWriter::store(const StateStore& state_store, const std::string& asset) {
  const std::vector<std::uint64_t>& positions = recent_.positions;
  if (positions.size() == stored_) return;
  const std::size_t columns = schema_.columns.size();
  const std::size_t kept = std::min(kMostKeptRows, kMostKeptCells / columns);
  put_block(state_store, asset, recent_, schema_, 0, positions.size());
  const std::size_t period = kept / kThinningsPerKept;
  const std::size_t after = positions.back() + 1;
  if (after > 2 * kept && after / period > positions[stored_] / period)
    thin_old_rows(state_store, asset, schema_, after - kept, kept);
  if (positions.size() >= std::max(kLeastBlockRows, kBlockCells / columns)) recent_ = no_rows(schema_);
  stored_ = recent_.positions.size();
}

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
