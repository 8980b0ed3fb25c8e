#include "data/live/message_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/formats/splitter.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::array kLiveSeparators{',', ';', '\t', '|', Separator::kBlanks};

[[noreturn]] void malformed(const std::string& cause) { throw Error(ErrorCode::bad_data, cause, ""); }

[[noreturn]] void malformed_time(std::string_view cell) { malformed(fmt::format("'{}' is no time", excerpt(cell))); }

std::unique_ptr<Splitter> splitter_at(char separator) {
  return std::make_unique<Splitter>(Separator{.character = separator, .joins_times = true});
}

/// As a file's columns are named where they have no name, or another's.
std::vector<std::string> names_in(std::span<const std::string_view> cells) {
  std::vector<std::string> names;
  std::map<std::string, std::size_t> copies;
  for (const std::string_view cell : cells) {
    const std::string name = cell.empty() ? fmt::format("column_{}", names.size() + 1) : std::string(cell);
    const std::size_t copy = ++copies[fold(name)];
    names.push_back(copy == 1 ? name : fmt::format("{} ({})", name, copy));
  }
  return names;
}

constexpr std::size_t kMostTitles = 200;  // lines above the header

bool is_worded(std::string_view line) {
  return std::ranges::count_if(line, is_letter) > std::ranges::count_if(line, is_digit);
}

bool lacks_numbers(const LiveRow& row, const Schema& schema) {
  for (std::size_t j = 0; j < row.values.size(); ++j) {
    if (schema.columns[j].type != ColumnType::category && !std::isnan(row.values[j])) return false;
  }
  return true;
}

bool lacks_readings(const LiveRow& row) {
  return std::ranges::all_of(row.values, [](double value) { return std::isnan(value); });
}

}  // namespace

MessageReader::MessageReader(const Schema& schema, const Context& ctx)
    : ctx_(ctx),
      cells_(schema),
      tags_(NameIndex::of(schema.columns)),
      resolver_(schema.time.value_or(TimeSpec()).clock,
                schema.time.value_or(TimeSpec()).date_order.value_or(DateOrder::day_first)) {}

MessageReader::~MessageReader() = default;

std::optional<LiveRow> MessageReader::read(std::string_view topic, std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.size() > kMaxLineBytes) malformed(fmt::format("it is over the limit of {} MB", kMaxLineBytes / kMebibyte));
  if (!is_utf8(text)) malformed("it is not UTF-8; --encoding names another encoding");
  const std::string_view content = trim(text);
  if (content.empty()) return {};
  const std::optional<std::size_t> tag = topic.empty() ? std::nullopt : tag_named(topic);
  if (content.starts_with('{'))
    return read_object(content.ends_with("},") ? content.substr(0, content.size() - 1) : content, tag);
  if (tag) return read_value(content, *tag);
  if (!topic.empty() && !splitter_ && parse_number(content, Decimal::either)) {
    pass_over(topic);
    return {};
  }
  if (!splitter_ && (adopt_header(text) || text.starts_with('#'))) return {};
  if (!splitter_ && !adopt_positions(text)) {
    if (topic.empty() && header_.empty() && is_worded(text) && ++titles_ <= kMostTitles) return {};
    malformed(fmt::format("no header has named the model's columns yet, {}", quoted_list(tags_.names(), 3)));
  }
  return read_line(text);
}

LiveRow MessageReader::read_value(std::string_view text, std::size_t tag) {
  if (text.size() > 1 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  const double value = cells_.read(tag, text, true);
  if (std::isnan(value) && !parse_number(text, Decimal::point) && !spells_nothing(fold(text)) &&
      !spells_bad_quality(text))
    malformed(fmt::format("'{}' is no reading", excerpt(text)));
  return {.tag = tag, .values = {value}};
}

std::optional<LiveRow> MessageReader::read_object(std::string_view text, std::optional<std::size_t> tag) {
  if (const std::optional<Refusal> refusal = flattener_.parse(text)) {
    flattener_ = {};  // which may be full of its keys
    object_places_ = {};
    malformed(refusal->cause);
  }
  if (flattener_.names().size() != object_places_.width || object_places_.columns.empty())
    object_places_ = Places(flattener_.names(), schema());
  row_.cells.assign(flattener_.cells().begin(), flattener_.cells().end());
  Places& places = object_places_;
  const auto filled = [&](Places::Place place) { return place && !row_.cells[*place].empty(); };
  if (has_bad_time(places)) malformed_time(row_.cells[*places.time]);
  if (std::ranges::any_of(places.columns, filled)) {
    if (places.found() < places.columns.size() && !std::exchange(warned_of_keys_, true))
      ctx_.warn(fmt::format("The first message lacks {}, which the model takes as missing readings. Its keys are {}.",
                            quoted_list(missing_in(places)), quoted_list(flattener_.names())));
    return row_at(places, {}, true);
  }
  if (tag && places.value) return row_at(places, tag, true);
  if (filled(places.tag) && places.value) {
    tag = tag_named(row_.cells[*places.tag]);
    if (tag) return row_at(places, tag, true);
    pass_over(row_.cells[*places.tag]);
    return {};
  }
  if (places.found() > 0 && filled(places.time) && !filled(places.value)) return row_at(places, {}, true);
  malformed(fmt::format("it has none of the model's columns, {}", quoted_list(tags_.names(), 3)));
}

std::optional<LiveRow> MessageReader::read_line(std::string_view text) {
  if (text == header_ || text.starts_with("# ")) return {};
  if (!splitter_->split(text, row_.cells)) {
    splitter_->abandon();
    malformed("a quote is not closed");
  }
  if (std::ranges::all_of(row_.cells, &std::string_view::empty)) return {};
  while (row_.cells.size() > line_places_.width && row_.cells.back().empty()) row_.cells.pop_back();
  if (const std::size_t count = row_.cells.size(); count != line_places_.width) {
    if (adopt_header(text)) return {};
    malformed(fmt::format("it has {}, and the header {}", counted(count, "cell"), line_places_.width));
  }

  const std::optional<std::size_t> tag =
      line_places_.is_long() ? tag_named(row_.cells[*line_places_.tag]) : std::nullopt;
  if (line_places_.is_long() && !tag) {
    pass_over(row_.cells[*line_places_.tag]);
    return {};
  }
  const bool bad_time = has_bad_time(line_places_);
  std::optional<LiveRow> row = row_at(line_places_, tag, false);
  const bool is_blank = !tag && lacks_numbers(*row, schema());
  if (!bad_time && !is_blank) return row;
  const bool has_time = line_places_.time && !bad_time && !row_.cells[*line_places_.time].empty();
  const bool has_units = !has_time && lacks_readings(*row) && std::ranges::any_of(row_.cells, looks_like_unit);
  if (!has_time && (adopt_header(text) || has_units)) return {};
  if (bad_time) malformed_time(row_.cells[*line_places_.time]);
  return row;
}

/// It leaves the time in `time_`. A column that never held a time is not held against a row.
bool MessageReader::has_bad_time(const Places& places) {
  const bool had_times = !std::isnan(last_time_);
  time_ = time_at(places);
  return std::isnan(time_) && places.time && !row_.cells[*places.time].empty() &&
         (had_times || is_worded(row_.cells[*places.time])) && schema().time;
}

std::vector<std::string> MessageReader::missing_in(const Places& places) const {
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < places.columns.size(); ++i) {
    if (!places.columns[i]) missing.push_back(tags_.names()[i]);
  }
  return missing;
}

bool MessageReader::adopt_header(std::string_view text) {
  const std::string_view names = text.starts_with("# ") ? text.substr(2) : text;
  Places best;
  char best_separator = 0;
  std::vector<std::string_view> cells;
  for (const char separator : kLiveSeparators) {
    const std::unique_ptr<Splitter> splitter = splitter_at(separator);
    if (!splitter->split(names, cells)) continue;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (std::ranges::all_of(cells, &std::string_view::empty)) continue;
    const Places places(names_in(cells), schema());
    if (places.found() > best.found() || (places.is_long() && places.time && best_separator == 0))
      std::tie(best, best_separator) = std::pair(places, separator);
  }
  if (best_separator == 0) return false;
  if (best.found() < best.columns.size() && !best.is_long()) {
    if (best.width < 2 || 2 * best.found() < best.columns.size()) return false;
    const bool has_same_form = splitter_ && splitter_->split(names, cells) && cells.size() == line_places_.width &&
                               Places(names_in(cells), schema()).found() == best.found();
    if (has_same_form) splitter_.reset();  // the lines under it would pass for the last header's
    throw IncompleteHeader(ErrorCode::bad_data, "The header lacks " + quoted_list(missing_in(best)),
                           "Send every column that the model was fitted on, or fit a new model with --ignore");
  }
  header_ = text;
  line_places_ = std::move(best);
  splitter_ = splitter_at(best_separator);
  return true;
}

/// For a model that was fitted on a file without a header.
bool MessageReader::adopt_positions(std::string_view text) {
  for (const char separator : kLiveSeparators) {
    std::unique_ptr<Splitter> splitter = splitter_at(separator);
    if (!splitter->split(text, row_.cells)) continue;
    const Places places(names_in(std::vector<std::string_view>(row_.cells.size())), schema());
    const auto is_reading = [&](Places::Place place) {
      return parse_number(row_.cells[*place], Decimal::either).has_value();
    };
    if (places.found() < places.columns.size() || std::ranges::none_of(places.columns, is_reading)) continue;
    line_places_ = places;
    splitter_ = std::move(splitter);
    return true;
  }
  return false;
}

std::optional<LiveRow> MessageReader::row_at(const Places& places, std::optional<std::size_t> tag, bool typed) {
  LiveRow row{.time = time_, .tag = tag};
  if (tag) {
    const bool bad = places.quality && spells_bad_quality(row_.cells[*places.quality]);
    row.values = {bad ? NAN : cells_.read(*tag, row_.cells[*places.value], typed)};
    return row;
  }
  if (places.id) row.id = row_.cells[*places.id];
  row.values.resize(places.columns.size(), NAN);
  for (std::size_t column = 0; column < row.values.size(); ++column) {
    if (const Places::Place place = places.columns[column])
      row.values[column] = cells_.read(column, row_.cells[*place], typed);
  }
  if (std::isnan(row.time) && places.time) row.time = last_time_;
  return row;
}

double MessageReader::time_at(const Places& places) {
  using Form = TimeColumn::Form;
  if (!places.time || row_.cells[*places.time].empty()) return NAN;
  const std::optional<TimeSpec>& spec = schema().time;
  TimeColumn column{.column = *places.time, .clock = spec ? spec->clock : Clock::calendar, .decimal = Decimal::either};
  Stamp stamp;
  for (const Form form : {Form::text, Form::epoch, Form::spreadsheet_days}) {
    column.form = column.clock == Clock::elapsed ? Form::elapsed : form;
    stamp = column.read(row_);
    if (!std::isnan(stamp.seconds)) break;
  }
  if (places.clock && stamp.has_date && std::fmod(stamp.seconds, kSecondsPerDay) == 0) {
    column.clock_column = places.clock;
    if (const Stamp whole = column.read(row_); !std::isnan(whole.seconds)) stamp = whole;
  }
  if (places.clock && std::isnan(stamp.seconds))  // the date may be the other one
    stamp = TimeColumn{.column = *places.clock, .clock_column = places.time}.read(row_);
  double time = resolver_.resolve(stamp);
  if (stamp.open && (!spec || !spec->date_order)) {
    // The reading nearest to the row before, since a stream cannot be looked through first.
    const double other = stamp.resolve(DateOrder::month_first);
    if (std::isnan(time) || std::abs(other - last_time_) < std::abs(time - last_time_)) {
      time = other;
    } else if (std::isnan(last_time_) && !std::isnan(other) && other != time &&
               !std::exchange(warned_of_dates_, true)) {
      ctx_.warn(
          fmt::format("The date '{}' could have the day or the month first, and is read as day first. If that is "
                      "wrong, write dates as 2024-03-13.",
                      excerpt(row_.cells[*places.time])));
    }
  }
  if (!std::isnan(time)) last_time_ = time;
  return time;
}

/// The column that is named like the whole name, or like its last levels.
std::optional<std::size_t> MessageReader::tag_named(std::string_view name) {
  if (const auto met = tags_met_.find(name); met != tags_met_.end()) return met->second;
  std::optional<std::size_t> column;
  for (std::size_t at = 0; !column && at < name.size(); at = std::min(name.find('/', at), name.size()) + 1)
    column = tags_.find(std::string(name.substr(at)));
  if (tags_met_.size() < kMaxColumns) tags_met_.emplace(name, column);
  return column;
}

void MessageReader::pass_over(std::string_view tag) {
  if (!std::exchange(warned_of_tags_, true))
    ctx_.warn(fmt::format("The model does not know '{}'. It leaves out this tag, and any others.", excerpt(tag)));
}

void MessageReader::save(Writer out) const {
  out.text("header", header_);
  out.array("last_time", std::array{last_time_});
}

void MessageReader::load(const Reader& in) {
  last_time_ = in.array<double>("last_time", 1)[0];
  if (!std::isnan(last_time_)) resolver_.resolve({.seconds = last_time_});
  try {
    if (const std::string header = in.text("header"); !header.empty()) adopt_header(header);
  } catch (const IncompleteHeader& error) {
    ctx_.warn(error.what());
  }
}

}  // namespace andon::data
