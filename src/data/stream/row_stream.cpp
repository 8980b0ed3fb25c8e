#include "data/stream/row_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/formats/flattener.hpp"
#include "data/formats/line_reader.hpp"

namespace andon::data {
namespace {

constexpr double kUsualTolerance = 0.5;  // seconds
constexpr double kGraceSeconds = 1;
constexpr double kPartSeconds = 600;  // for which a part waits for its next feature

double tolerance_for(const Schema& schema, double time_step) {
  if (schema.time && schema.time->pivot_tolerance) return *schema.time->pivot_tolerance;
  return time_step > 0 ? time_step / 2 : kUsualTolerance;
}

std::vector<std::string> column_names(const Schema& schema) { return NameIndex::of(schema.columns).names(); }

}  // namespace

RowStream::RowStream(const Schema& schema, StreamOptions options, const Context& ctx)
    : schema_(schema_for_source(schema, options.read)),
      options_(std::move(options)),
      ctx_(ctx),
      text_(options_.name, schema, schema_, options_.read, listener()),
      readings_(options_.name, reading_layout(schema), schema_, options_.read, listener()),
      topics_(schema, options_.topic),
      pivot_(tolerance_for(schema, options_.time_step)),
      sequencer_(options_.lateness, pivot_.tolerance()),
      gaps_(schema.columns.size()) {
  if (options_.topic.empty()) text_.insist_on_start();
}

TextWindow::Listener RowStream::listener() {
  return {[this](StreamRow row, const LineOrigin& origin) { take(std::move(row), origin); },
          [this](const LineOrigin& origin, const std::string& cause) { reject(origin, cause); },
          [this](const std::string& tag) { pass_over(tag); }};
}

void RowStream::reject(const LineOrigin& origin, const std::string& cause, bool lost) {
  if (origin.retained) return;
  options_.on_rejected(origin.topic.empty() ? fmt::format("Line {}", origin.line)
                                            : fmt::format("A message on '{}'", shortened(origin.topic)),
                       cause,
                       lost || origin.topic.empty() || good_topics_.empty() || good_topics_.contains(origin.topic));
}

void RowStream::pass_over(const std::string& tag) {
  if (!std::exchange(warned_of_tags_, true))
    ctx_.warn(fmt::format("The model does not know '{}'. It leaves out this tag, and any others.", excerpt(tag)));
}

void RowStream::start_file(bool lacks_old_end) {
  text_.start_file();
  repeats_.start_file(fresh_);
  gather();
  if (lacks_old_end) count_missing_rows(-HUGE_VAL);
}

void RowStream::count_missing_rows(double until) {
  if (options_.time_step > 0 && std::isnan(unread_after_)) unread_after_ = last_time_;
  counts_missing_until_ = until;
}

void RowStream::add_text(std::string_view text, LineOrigin origin, bool ended) {
  if (text.size() > kMaxLineBytes) return reject(origin, too_long_line().cause + '.');
  if (!is_utf8(text)) return reject(origin, "it is not UTF-8; --encoding names another encoding.");
  if (const auto elements = array_elements(trim(text))) {
    for (const std::string& element : *elements) text_.add(element, origin);
  } else {
    text_.add(text, std::move(origin), ended);
  }
}

void RowStream::add_line(std::string_view text, std::size_t number, bool ended) {
  add_text(text, {.line = number}, ended);
}

void RowStream::add_message(std::string_view topic, std::string_view payload, double arrival, bool retained) {
  const LineOrigin origin{.topic = std::string(topic), .retained = retained};
  if (payload.starts_with(kByteOrderMark)) payload.remove_prefix(kByteOrderMark.size());
  payload = trim(payload);
  if (payload.size() > kMaxLineBytes || !is_utf8(payload)) return add_text(payload, origin);
  if (const auto elements = array_elements(payload)) {
    for (const std::string& element : *elements) add_payload(element, origin, arrival);
  } else if (payload.starts_with('{') && payload.find("\n{") == std::string_view::npos) {
    add_payload(replaced(replaced(std::string(payload), "\n", " "), "\r", " "), origin, arrival);
  } else {
    LineBuffer lines;
    std::string block(payload);
    lines.add(block);
    lines.end_line();
    while (const auto line = lines.next()) add_payload(*line, origin, arrival);
  }
}

void RowStream::add_payload(std::string_view payload, const LineOrigin& origin, double arrival) {
  const bool is_object = payload.starts_with('{');
  const TopicMap::Match match = topics_.match(origin.topic);
  const auto line = match.column ? reading_line(schema_.columns[*match.column].name, payload, arrival) : std::nullopt;
  if (line) {
    readings_.add(*line, origin);
  } else if (!match.rival.empty()) {
    reject(origin,
           fmt::format("its sensor also comes on '{}'. Watch a topic that holds only one machine.",
                       shortened(match.rival)),
           true);
  } else if (is_object
                 ? admits_object(payload, origin)
                 : payload.find_first_of(",;\t|") != std::string_view::npos || good_topics_.contains(origin.topic)) {
    text_.add(payload, origin);
  } else if (is_object || parse_number(payload, Decimal::either)) {
    if (!is_object) pass_over(origin.topic);
  } else if (!payload.empty()) {
    reject(origin, "it is no row, and its topic names none of the model's columns.");
  }
}

/// An object's keys count as further levels of its topic.
bool RowStream::admits_object(std::string_view text, const LineOrigin& origin) {
  Flattener object;
  if (const std::optional<Refusal> refusal = object.parse(text)) {
    reject(origin, refusal->cause + '.');
    return false;
  }
  const NameIndex keys(object.names());
  const auto is_key = [&](const ColumnSpec& spec) { return keys.find(spec.name).has_value(); };
  if (std::ranges::none_of(schema_.columns, is_key)) {
    const bool is_long =
        std::ranges::any_of(object.names(), named_like_tag) && std::ranges::any_of(object.names(), named_like_value);
    if (is_long || good_topics_.contains(origin.topic) || (schema_.long_layout && keys.find(schema_.long_layout->tag)))
      return true;
    if (std::ranges::any_of(object.names(), named_like_value)) {
      pass_over(origin.topic);
    } else {
      reject(origin, fmt::format("it has none of the model's columns, {}.", quoted_list(column_names(schema_), 3)));
    }
    return false;
  }
  return !options_.ordered || std::ranges::all_of(schema_.columns, [&](const ColumnSpec& spec) {
    if (!is_key(spec)) return true;
    const TopicMap::Match match = topics_.match(origin.topic + '/' + spec.name);
    if (!match.rival.empty())
      reject(origin,
             fmt::format("its sensors also come as '{}'. Watch a topic that holds only one machine.",
                         shortened(match.rival)),
             true);
    return match.column.has_value();
  });
}

void RowStream::take(StreamRow row, const LineOrigin& origin) {
  if (!origin.topic.empty() && good_topics_.size() < kMaxColumns) good_topics_.insert(origin.topic);
  if (origin.retained) {
    for (std::size_t j = 0; j < row.values.size(); ++j) {
      const std::size_t column = row.tag.value_or(j);
      GapFinder known;
      GapMarkers markers;
      known.finish(std::span(row.values).subspan(j, 1), schema_.columns[column], false, markers);
      if (!std::isnan(known.last)) gaps_[column] = known;
    }
    return;
  }
  if (schema_.time && schema_.time->clock == Clock::time_of_day && row.time < 1e8)
    row.time = days_.resolve({.seconds = row.time});
  if (!std::isnan(row.time)) last_time_ = row.time;
  if (!row.tag && !std::exchange(warned_of_keys_, true)) {
    std::vector<std::string> missing;
    for (std::size_t j = 0; j < row.values.size(); ++j) {
      if (is_same_value(row.values[j], kUnreported)) missing.push_back(schema_.columns[j].name);
    }
    if (!missing.empty()) ctx_.warn(fmt::format("The first message lacks {}.", quoted_list(missing)));
  }
  repeats_.add(std::move(row), fresh_);
}

void RowStream::read(Progress progress, double now) {
  if (std::isnan(heard_)) heard_ = now;  // the first rows may already be a backlog that lacks some
  text_.read(progress);
  readings_.read(progress);
  repeats_.rest(now, fresh_);
  if (progress == Progress::ended) repeats_.flush(fresh_);
  if (progress == Progress::more && has_backlog_to_sort()) return;
  gather();
  if (new_readings_ > 0) heard_ = now;
  const double idle = progress == Progress::ended ? HUGE_VAL : now - heard_ - options_.lateness - kGraceSeconds;
  if (idle < 0) return;
  sequencer_.flush(in_order_);
  if (progress == Progress::ended) sequencer_.drop_late();
  gather();
  if (idle >= (pivot_.awaits_tags(schema_.columns.size()) ? kPartSeconds : schema_.id ? 0 : pivot_.tolerance()))
    add_instant(pivot_.flush());
}

void RowStream::stop_holding() {
  repeats_.flush(fresh_);
  gather();
  if (schema_.id && !pivot_.awaits_tags(schema_.columns.size())) add_instant(pivot_.flush());
}

/// A file may be sorted by tag or newest first, and then its rows wait for the rest of it.
bool RowStream::has_backlog_to_sort() const {
  constexpr std::size_t kMostBacklogValues = 8'000'000;
  if (!options_.is_file || fresh_.empty() || fresh_.size() * (fresh_.front().values.size() + 16) > kMostBacklogValues)
    return false;
  return fresh_.front().tag || (options_.ordered && fresh_.back().time < fresh_.front().time);
}

/// Rows that came together take the order that they would have in a file.
void RowStream::sort_backlog() {
  if (std::ranges::all_of(fresh_, [](const StreamRow& row) { return row.tag && !row.id.empty(); })) {
    std::unordered_map<std::string, std::size_t> places;  // of the parts, by their first lines
    for (const StreamRow& row : fresh_) places.try_emplace(row.id, places.size());
    std::ranges::stable_sort(fresh_, {}, [&](const StreamRow& row) { return places[row.id]; });
    return;
  }
  const auto is_sortable = [&](const StreamRow& row) {
    return !std::isnan(row.time) && (options_.ordered || row.tag) &&
           row.tag.has_value() == fresh_.front().tag.has_value() && (!row.tag || row.id.empty());
  };
  if (std::ranges::is_sorted(fresh_, {}, &StreamRow::time) || !std::ranges::all_of(fresh_, is_sortable)) return;
  std::vector<double> times;
  std::vector<std::size_t> tags;
  for (const StreamRow& row : fresh_) {
    times.push_back(row.time);
    if (row.tag) tags.push_back(*row.tag);
  }
  repair_midnights(times, tags);
  std::deque<StreamRow> sorted;
  for (const std::size_t i : time_order(times, tags, schema_.time ? schema_.time->clock : Clock::calendar))
    sorted.emplace_back(std::move(fresh_[i])).time = times[i];
  fresh_ = std::move(sorted);
}

void RowStream::gather() {
  for (StreamRow& row : fresh_) row.number = row.tag ? 0 : ++numbered_;
  sort_backlog();
  for (; !fresh_.empty(); fresh_.pop_front()) {
    StreamRow& row = fresh_.front();
    ++new_readings_;
    if (options_.ordered || (row.tag && row.id.empty())) {
      const bool holds = row.tag && !options_.is_file && schema_.columns[*row.tag].holds;
      sequencer_.add(std::move(row), holds, in_order_);
    } else {
      in_order_.push_back(std::move(row));
    }
  }
  for (; !in_order_.empty(); in_order_.pop_front()) {
    StreamRow& row = in_order_.front();
    if (row.tag) {
      add_instant(pivot_.add(std::isnan(row.time) ? 0 : row.time, *row.tag, row.values[0], row.id));
    } else {
      finish_row(std::move(row));
    }
  }
}

void RowStream::add_instant(const std::optional<Pivot::Instant>& instant) {
  if (!instant) return;
  StreamRow row{.number = ++numbered_,
                .time = std::isnan(last_time_) ? NAN : instant->time,
                .id = instant->item,
                .values = instant->values};
  row.values.resize(schema_.columns.size(), kUnreported);
  finish_row(std::move(row));
}

void RowStream::finish_row(StreamRow row) {
  if (row.time > unread_after_) {
    missing_rows_ += std::clamp(std::round((row.time - unread_after_) / options_.time_step) - 1, 0.0, 1e9);
    unread_after_ = heard_ < counts_missing_until_ ? row.time : NAN;
  }
  GapMarkers markers;
  for (std::size_t j = 0; j < row.values.size(); ++j)
    gaps_[j].finish(std::span(row.values).subspan(j, 1), schema_.columns[j], schema_.is_timed_series(), markers);
  rows_.push_back(std::move(row));
}

RowStream::Counts RowStream::take_counts() {
  return {std::exchange(new_readings_, 0), std::exchange(sequencer_.late, 0), std::exchange(repeats_.repeated, 0),
          std::exchange(sequencer_.clock_changes, 0), static_cast<std::size_t>(std::exchange(missing_rows_, 0))};
}

void RowStream::save(Writer out) const {
  out.count("numbered", numbered_);
  out.texts("columns", column_names(schema_));
  text_.save(out.child("text"));
  if (!options_.topic.empty()) readings_.save(out.child("readings"));
  out.text("filter", options_.topic);
  out.texts("topics", topics_.topics());
  std::vector<double> last(gaps_.size());
  std::ranges::transform(gaps_, last.begin(), &GapFinder::last);
  out.array("last", last);
  std::vector<std::uint64_t> zeros(gaps_.size());
  std::ranges::transform(gaps_, zeros.begin(), &GapFinder::zeros);
  out.array("zeros", zeros);
  out.array("last_time", std::array{last_time_});
  for (const ColumnSpec& spec : schema_.columns) {
    if (spec.type == ColumnType::category) out.append("levels").texts(spec.name, spec.levels);
  }
  for (const StreamRow& row : fresh_) save_row(row, out.append("fresh"));
  Writer order = out.child("sequencer");
  repeats_.save(order);
  sequencer_.save(order);
  pivot_.save(out.child("pivot"));
}

void RowStream::load(const Reader& in) {
  numbered_ = in.count("numbered");
  const Reader& lines = in.has("messages") ? in.child("messages") : in;  // format 1 kept the header alone
  if (in.has("text")) text_.load(in.child("text"));
  if (lines.has("header") && !lines.text("header").empty()) text_.add(lines.text("header"), {});
  if (in.has("readings")) readings_.load(in.child("readings"));
  last_time_ = lines.array<double>("last_time", 1)[0];
  if (!std::isnan(last_time_)) days_.resolve({.seconds = last_time_});
  if (in.texts("columns") != column_names(schema_)) return;

  repeats_.load(in.child("sequencer"), schema_.columns.size());
  sequencer_.load(in.child("sequencer"), schema_.columns.size());
  pivot_ = Pivot::load(in.child("pivot"));
  if (!in.has("last")) return;
  for (const Reader& row : in.list("fresh")) fresh_.push_back(load_row(row, gaps_.size()));
  if (in.text("filter") == options_.topic) {
    for (const std::string& topic : in.texts("topics")) topics_.match(topic);
  }
  const auto last = in.array<double>("last", gaps_.size());
  const auto zeros = in.array<std::uint64_t>("zeros", gaps_.size());
  for (std::size_t j = 0; j < gaps_.size(); ++j) gaps_[j] = {last[j], zeros[j]};
  // The values that wait refer to these levels. A new fit may have others, and then holds none over.
  for (const Reader& saved : in.list("levels")) {
    for (std::size_t j = 0; j < gaps_.size(); ++j) {
      std::vector<std::string>& levels = schema_.columns[j].levels;
      if (!saved.has(schema_.columns[j].name)) continue;
      std::vector<std::string> known = saved.texts(schema_.columns[j].name);
      if (known.size() >= levels.size() && std::equal(levels.begin(), levels.end(), known.begin())) {
        levels = std::move(known);
      } else {
        gaps_[j] = {};
      }
    }
  }
}

}  // namespace andon::data
