#include "plant/sql_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "data/time.hpp"
#include "line/state_store.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kPageCells = 100'000;
constexpr std::size_t kLeastPageLines = 500;
constexpr double kBoundSlack = 0.01;  // seconds; some databases round a time that is bound

}  // namespace

std::uint64_t SqlTable::Line::digest() const {
  std::string text = fmt::format("{}", time);
  for (const std::optional<std::string>& cell : cells) text.append(1, cell ? '\0' : '\1').append(cell.value_or(""));
  return std::stoull(sha256(text).substr(0, 12), nullptr, 16);
}

SqlTable::SqlTable(OdbcConnection& connection, const SqlLayout& layout, const AssetConfig& asset)
    : connection_(connection), layout_(layout), asset_(asset), time_(connection.quoted_column(layout.time)) {
  const std::vector<SqlColumn> all =
      connection.select(fmt::format("SELECT * FROM {} WHERE 1 = 0", connection.quoted_table(asset.place)), {}, 1)
          .columns;
  std::vector<std::string> known(all.size());
  std::ranges::transform(all, known.begin(), &SqlColumn::name);
  const auto column = [&](const std::string& name) {
    if (std::ranges::count(known, name) > 0) return connection.quoted_column(name);
    throw Error(ErrorCode::bad_data,
                fmt::format("The table '{}' has no column '{}'", shortened(asset.place), shortened(name)),
                "Choose from " + quoted_list(known));
  };
  std::vector<std::string> columns{column(layout.time)};
  time_type_ = std::ranges::find(all, layout.time, &SqlColumn::name)->type;
  if (time_type_ == SqlType::text)
    throw Error(ErrorCode::bad_data, fmt::format("The column '{}' holds neither timestamps nor numbers", layout.time),
                "Convert it in a view");
  filter_ = time_ + " IS NOT NULL";
  for (const auto& [name, value] : asset.match) {
    filter_ += fmt::format(" AND {} = ?", column(name));
    filter_values_.push_back({value});
  }
  if (layout.is_long()) {
    columns.insert(columns.end(), {column(layout.tag), column(layout.value)});
    if (!layout.quality.empty()) columns.push_back(column(layout.quality));
    if (!asset.tags.empty())
      filter_ +=
          fmt::format(" AND {} IN ({})", column(layout.tag), fmt::join(std::vector(asset.tags.size(), '?'), ", "));
    for (const Tag& tag : asset.tags) filter_values_.push_back({tag.address});
  } else {
    std::vector<Tag> tags = asset.tags;
    for (const std::string& name : known) {
      const bool is_matched = std::ranges::any_of(asset.match, [&](const auto& match) { return match.first == name; });
      if (asset.tags.empty() && name != layout.time && !is_matched) tags.push_back({name, name});
    }
    for (const Tag& tag : tags) {
      columns.push_back(column(tag.address));
      names_.push_back(tag.column);
    }
  }
  columns_ = fmt::format("{}", fmt::join(columns, ", "));
}

SqlResult SqlTable::select(const std::string& columns, const std::string& rest, std::vector<SqlValue> values,
                           std::size_t most) {
  values.insert(values.begin(), filter_values_.begin(), filter_values_.end());
  return connection_.select(
      fmt::format("SELECT {} FROM {} WHERE {}{}", columns, connection_.quoted_table(asset_.place), filter_, rest),
      values, most);
}

double SqlTable::time_of(const std::string& text) {
  const std::optional<double> time = time_in(text);
  if (!time) {
    throw Error(ErrorCode::bad_data,
                fmt::format("'{}' in the column '{}' is no time", shortened(text, 40), layout_.time),
                "Leave such lines out in a view");
  }
  if (time_type_ != SqlType::timestamp && units_ == 0)
    units_ = data::epoch_units_per_second(std::stod(text)).value_or(1);
  return *time;
}

SqlValue SqlTable::bound(double time) const {
  if (time_type_ == SqlType::timestamp) return {format_time(time, Clock::calendar), time_type_};
  return {fmt::format("{:.0f}", std::floor(time * units_)), time_type_};
}

double SqlTable::latest_sound_time() { return line::now() + data::kSecondsPerDay; }

std::optional<double> SqlTable::newest_time() {
  const std::string order = fmt::format(" ORDER BY {} DESC", time_);
  SqlResult newest = select(time_, order, {}, 1);
  if (!newest.rows.empty() && time_of(*newest.rows[0][0]) > latest_sound_time())
    newest = select(time_, fmt::format(" AND {} <= ?{}", time_, order), {bound(latest_sound_time())}, 1);
  return newest.rows.empty() ? std::nullopt : std::optional(time_of(*newest.rows[0][0]));
}

std::string SqlTable::selection() const {
  std::string text = columns_ + filter_;
  for (const SqlValue& value : filter_values_) text.append(1, '\0').append(*value.text);
  return sha256(text).substr(0, 16);
}

SqlTable::Page SqlTable::page_of(const Period& period, std::size_t extra_lines) {
  if (time_type_ != SqlType::timestamp && units_ == 0 && !newest_time()) return {};
  const std::size_t most =
      std::max(kLeastPageLines, kPageCells / std::max<std::size_t>(names_.size(), 4)) + extra_lines;
  std::string rest;
  std::vector<SqlValue> bounds;
  if (period.from > kFromTheFirst) {
    rest += fmt::format(" AND {} >= ?", time_);
    bounds.push_back(bound(period.from - kBoundSlack));
  }
  if (!std::isinf(period.to)) {
    rest += fmt::format(" AND {} <= ?", time_);
    bounds.push_back(bound(period.to + 1));  // a bound in whole seconds is rounded down
  }
  SqlResult result = select(columns_, fmt::format("{} ORDER BY {}", rest, time_), bounds, most);
  Page page;
  for (SqlRow& row : result.rows) {
    const double own = time_of(*row[0]);
    row.erase(row.begin());
    if (own >= period.to) return page;
    if (own >= period.from) page.lines.push_back({own, std::move(row)});
  }
  if (result.rows.size() < most) return page;
  page.next = page.lines.empty() ? period.from : page.lines.back().time;
  std::erase_if(page.lines, [&](const Line& own) { return own.time == page.next; });
  if (page.lines.empty())
    throw Error(ErrorCode::bad_data, fmt::format("Over {} have the same time", counted(most, "line")),
                "Give the asset `tags` or `match`");
  return page;
}

std::vector<std::string> SqlTable::tags() {
  if (!layout_.is_long()) return names_;
  const std::string tag = connection_.quoted_column(layout_.tag);
  std::vector<std::string> tags;
  for (const SqlRow& row : select("DISTINCT " + tag, " ORDER BY " + tag, {}, kMostListedTags).rows) {
    if (row[0]) tags.push_back(*row[0]);
  }
  return tags;
}

std::vector<Reading> SqlTable::readings_of(const Line& line) const {
  const std::string tag(trim(line.cells[0].value_or("")));
  const bool is_good = layout_.quality.empty() ||
                       std::ranges::count(layout_.good_qualities, std::string(trim(line.cells[2].value_or("")))) > 0;
  const Reading reading{tag, line.time, is_good ? line.cells[1] : std::nullopt};
  if (asset_.tags.empty() && !tag.empty()) return {reading};
  std::vector<Reading> readings;
  for (const Tag& own : asset_.tags) {
    // A database may compare without regard to case.
    const bool is_spelt_so = std::ranges::count(asset_.tags, tag, &Tag::address) > 0;
    if (is_spelt_so ? own.address == tag : fold(own.address) == fold(tag))
      readings.emplace_back(reading).tag = own.column;
  }
  return readings;
}

std::vector<Reading> SqlTable::readings_before(double time) {
  std::vector<Reading> readings;
  if (!layout_.is_long() || !newest_time()) return readings;
  for (const Tag& tag : asset_.tags) {
    const std::string rest =
        fmt::format(" AND {} = ? AND {} < ? ORDER BY {} DESC", connection_.quoted_column(layout_.tag), time_, time_);
    for (SqlRow& row : select(columns_, rest, {{tag.address}, bound(time)}, 1).rows) {
      const double own = time_of(*row[0]);
      row.erase(row.begin());
      for (Reading& reading : readings_of({own, std::move(row)}))
        readings.emplace_back(std::move(reading)).is_last_known = true;
    }
  }
  return readings;
}

}  // namespace andon::plant
