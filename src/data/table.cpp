#include "data/table.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace andon {
namespace {

constexpr std::array<std::string_view, 6> kTypeNames{"number", "category", "time", "id", "counter", "angle"};
constexpr std::array<std::string_view, 3> kClockNames{"calendar", "elapsed", "time_of_day"};
constexpr std::array<std::string_view, 3> kOrderNames{"day_first", "month_first", "year_first"};

template <class Enum, std::size_t Size>
Enum load_named(const Reader& in, std::string_view key, const std::array<std::string_view, Size>& names) {
  const std::string name = in.text(key);
  std::size_t index = 0;
  while (index < Size && names[index] != name) ++index;
  Reader::require(index < Size, key);
  return static_cast<Enum>(index);
}

ColumnSpec load_column(const Reader& in) {
  ColumnSpec column{.name = in.text("name"),
                    .unit = in.text("unit"),
                    .type = load_named<ColumnType>(in, "type", kTypeNames),
                    .sentinels = in.array<double>("sentinels"),
                    .levels = in.texts("levels"),
                    .low = in.number("low"),
                    .high = in.number("high"),
                    .holds = in.has("holds") && in.count("holds") > 0,
                    .sparse = in.has("sparse"),
                    .most_zeros = in.has("most_zeros") ? in.count("most_zeros") : 0,
                    .turn = in.has("turn") ? in.number("turn") : 0,
                    .seam = in.has("turn") ? in.number("seam") : 0,
                    .usual_rise = in.has("usual_rise") ? in.number("usual_rise") : 0,
                    .resets = in.has("resets")};
  Reader::require(column.type == ColumnType::angle ? column.turn > 0 : column.turn >= 0, "turn");
  Reader::require(column.type != ColumnType::time && column.type != ColumnType::id, "type");
  return column;
}

TimeSpec load_time(const Reader& in) {
  TimeSpec time{.name = in.text("name"), .clock = load_named<Clock>(in, "clock", kClockNames)};
  if (in.has("date_order")) time.date_order = load_named<DateOrder>(in, "date_order", kOrderNames);
  if (in.has("pivot_tolerance")) time.pivot_tolerance = in.number("pivot_tolerance");
  Reader::require(time.pivot_tolerance.value_or(0) >= 0, "pivot_tolerance");
  if (in.has("clock_name")) time.clock_name = in.text("clock_name");
  for (const Reader& entry : in.list("offsets")) time.offsets.emplace_back(entry.number("at"), entry.number("offset"));
  return time;
}

void save_time(const TimeSpec& time, Writer out) {
  out.text("name", time.name);
  out.text("clock", kClockNames.at(static_cast<std::size_t>(time.clock)));
  if (time.date_order) out.text("date_order", kOrderNames.at(static_cast<std::size_t>(*time.date_order)));
  if (time.pivot_tolerance) out.number("pivot_tolerance", *time.pivot_tolerance);
  if (!time.clock_name.empty()) out.text("clock_name", time.clock_name);
  for (const auto& [at, offset] : time.offsets) {
    Writer entry = out.append("offsets");
    entry.number("at", at);
    entry.number("offset", offset);
  }
}

void save_long_layout(const LongLayout& layout, Writer out) {
  out.text("tag", layout.tag);
  out.texts("owners", layout.owners);
  out.texts("values", layout.values);
  out.text("unit", layout.unit);
  out.text("quality", layout.quality);
  out.number("good_quality", layout.good_quality);
}

LongLayout load_long_layout(const Reader& in) {
  Reader::require(!in.texts("values").empty(), "values");
  return {in.text("tag"),  in.texts("owners"), in.texts("values"),
          in.text("unit"), in.text("quality"), in.number("good_quality")};
}

template <class T>
std::vector<T> picked(const std::vector<T>& items, std::span<const std::size_t> rows) {
  std::vector<T> result;
  if (items.empty()) return result;
  result.reserve(rows.size());
  for (const std::size_t row : rows) result.push_back(items[row]);
  return result;
}

template <class T>
void extend(std::vector<T>& items, const std::vector<T>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace

std::string_view name_of(ColumnType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

void Schema::save(Writer out) const {
  for (const ColumnSpec& column : columns) {
    Writer entry = out.append("columns");
    entry.text("name", column.name);
    entry.text("unit", column.unit);
    entry.text("type", name_of(column.type));
    entry.array("sentinels", column.sentinels);
    entry.texts("levels", column.levels);
    entry.number("low", column.low);
    entry.number("high", column.high);
    entry.count("holds", column.holds ? 1 : 0);
    if (column.sparse) entry.count("sparse", 1);
    if (column.most_zeros > 0) entry.count("most_zeros", column.most_zeros);
    if (column.turn > 0) entry.number("turn", column.turn);
    if (column.turn > 0) entry.number("seam", column.seam);
    if (column.usual_rise > 0) entry.number("usual_rise", column.usual_rise);
    if (column.resets) entry.count("resets", 1);
  }
  if (time) save_time(*time, out.child("time"));
  if (long_layout) save_long_layout(*long_layout, out.child("long_layout"));
  if (id) out.text("id", *id);
  if (has_cycles) out.count("has_cycles", 1);
  out.texts("ignored", ignored);
  for (const UnusedColumn& column : unused) {
    Writer entry = out.append("unused");
    entry.text("name", column.name);
    entry.text("type", name_of(column.type));
    entry.text("reason", column.reason);
  }
}

Schema Schema::load(const Reader& in) {
  Schema schema;
  for (const Reader& entry : in.list("columns")) schema.columns.push_back(load_column(entry));
  if (in.has("time")) schema.time = load_time(in.child("time"));
  if (in.has("long_layout")) schema.long_layout = load_long_layout(in.child("long_layout"));
  if (in.has("id")) schema.id = in.text("id");
  schema.has_cycles = in.has("has_cycles");
  schema.ignored = in.texts("ignored");
  for (const Reader& entry : in.list("unused")) {
    schema.unused.push_back(
        {entry.text("name"), load_named<ColumnType>(entry, "type", kTypeNames), entry.text("reason")});
  }
  return schema;
}

std::string Table::id(std::size_t row) const {
  return ids.empty() || ids[row].empty() ? std::to_string(row_numbers[row]) : ids[row];
}

Table Table::slice(std::size_t begin, std::size_t end) const {
  std::vector<std::size_t> range(end - begin);
  std::iota(range.begin(), range.end(), begin);
  return select(range);
}

Table Table::select(std::span<const std::size_t> rows) const {
  Table part{.schema = schema,
             .row_numbers = picked(row_numbers, rows),
             .times = picked(times, rows),
             .ids = picked(ids, rows),
             .labels = picked(labels, rows),
             .surroundings = surroundings};
  part.values.reserve(values.size());
  for (const auto& column : values) part.values.push_back(picked(column, rows));
  for (const auto& cells : targets) part.targets.push_back(picked(cells, rows));
  return part;
}

void Table::append(const Table& later) {
  schema = later.schema;  // its levels begin with ours
  values.resize(later.values.size());
  for (std::size_t column = 0; column < values.size(); ++column) extend(values[column], later.values[column]);
  extend(row_numbers, later.row_numbers);
  extend(times, later.times);
  extend(ids, later.ids);
  extend(labels, later.labels);
  targets.resize(later.targets.size());
  for (std::size_t target = 0; target < targets.size(); ++target) extend(targets[target], later.targets[target]);
}

}  // namespace andon
