#include "tasks/detect/chart_data.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/encoder.hpp"
#include "report/findings.hpp"
#include "report/words.hpp"
#include "tasks/detect/thinning.hpp"

namespace andon::report {
namespace {

// A bucket gives two points of at most 50 bytes, so the score and eight sensors stay under 3.6 MB.
constexpr std::size_t kOverviewBuckets = 2000;
constexpr std::size_t kEventBuckets = 300;
constexpr std::size_t kOnsetRows = 150;  // drawn in full on each side of an event's start
constexpr std::size_t kLeastHistoryRows = 100;
constexpr std::size_t kMostLevels = 200;

class ChartJson {
 public:
  ChartJson& raw(std::string_view text) {
    text_ += text;
    return *this;
  }
  /// Each value ends in a comma, which close() takes back from the last.
  ChartJson& close(std::string_view bracket) {
    if (text_.back() == ',') text_.pop_back();
    return raw(bracket);
  }
  ChartJson& number(double value) {
    if (!std::isfinite(value)) return raw("null,");
    std::array<char, 32> digits{};
    text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    return raw(",");
  }
  ChartJson& text(std::string_view value) {
    raw("\"");
    for (const char c : shortened(value, 40)) {
      if (c == '"' || c == '\\') text_ += '\\';
      raw(c == '<' ? "\\u003c" : std::string_view(&c, 1));
    }
    return raw("\",");
  }
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

/// Finite, and rising apart from a few rows, as in the hour that repeats when clocks go back.
bool drawable(std::span<const double> times) {
  double latest = -HUGE_VAL;
  std::size_t behind = 0;
  for (const double time : times) {
    if (!std::isfinite(time)) return false;
    behind += time < latest ? 1 : 0;
    latest = std::max(latest, time);
  }
  return !times.empty() && 4 * behind <= times.size() && (times.size() == 1 || latest > times.front());
}

/// The rows that the charts run over: the end of the healthy history, where it comes just before, then those scored.
class ChartAxis {
 public:
  explicit ChartAxis(const RunResult& result)
      : result_(result), timed_(result.scored.schema.time && drawable(result.scored.times)) {
    const Table& scored = result.scored;
    const double first = place(scored, 0);
    const double span = place(scored, scored.rows() - 1) - first;
    const double step = timed_ ? result.profile.time_step : 1;
    const double earliest = first - std::max(span / 2, kLeastHistoryRows * step);
    while (history_end_ < result.healthy.rows() && place(result.healthy, history_end_) < first) ++history_end_;
    while (history_begin_ < history_end_ && place(result.healthy, history_begin_) < earliest) ++history_begin_;
    x_.reserve(history() + scored.rows());
    const auto add = [&](double x) { x_.push_back(x_.empty() ? x : std::max(x, x_.back())); };
    for (std::size_t row = history_begin_; row < history_end_; ++row) add(place(result.healthy, row));
    for (std::size_t row = 0; row < scored.rows(); ++row) add(place(scored, row));

    const double pause = std::max(20 * step, (x_.back() - x_.front()) / 100);
    for (std::size_t row = 1; row < x_.size() && step > 0; ++row) {
      if (x_[row] - x_[row - 1] > pause) pauses_.push_back(row);
    }
  }

  const char* axis() const {
    if (!timed_) return "row";
    const Clock clock = result_.scored.schema.time->clock;
    if (clock == Clock::elapsed) return "elapsed";
    return clock == Clock::calendar ? "calendar" : "time of day";
  }
  std::size_t size() const { return x_.size(); }
  std::size_t history() const { return history_end_ - history_begin_; }
  double x(std::size_t row) const { return x_[row]; }
  double scored_x(std::size_t position) const { return x_[history() + position]; }
  /// Rows that follow a long silence, across which no line is drawn. There are under a hundred.
  std::span<const std::size_t> pauses() const { return pauses_; }

  std::vector<double> scores() const {
    std::vector<double> values(history(), NAN);
    values.reserve(size());
    for (const float score : result_.scores.score) values.push_back(std::round(std::min(score, 1e30F) * 1e3) / 1e3);
    return values;
  }
  std::vector<double> sensor(std::size_t column) const {
    const double step = result_.profile.time_step;
    std::vector<double> values = profiled_values(result_.healthy, column, history_begin_, history_end_, step);
    const std::vector<double> scored = profiled_values(result_.scored, column, 0, result_.scored.rows(), step);
    values.insert(values.end(), scored.begin(), scored.end());
    return values;
  }

 private:
  double place(const Table& table, std::size_t row) const {
    if (!timed_) return static_cast<double>(table.row_numbers[row]);
    return table.times.empty() ? NAN : table.times[row];
  }

  const RunResult& result_;
  bool timed_;
  std::size_t history_begin_ = 0;  // among the healthy rows
  std::size_t history_end_ = 0;
  std::vector<double> x_;
  std::vector<std::size_t> pauses_;
};

std::vector<Zone> zones_of(const ChartAxis& timeline, std::span<const Event* const> events) {
  std::vector<Zone> zones{{0, timeline.size(), kOverviewBuckets}};
  for (const std::size_t row : timeline.pauses()) zones.push_back({row, row + 1, 1});
  for (const Event* event : events.first(std::min(events.size(), kDetailedEvents))) {
    const std::size_t begin = timeline.history() + event->start.position;
    const std::size_t end = timeline.history() + event->end.position + 1;
    const std::size_t margin = std::max((end - begin) / 2, kOnsetRows);
    zones.push_back({begin - std::min(begin, margin), end + margin, kEventBuckets});
    zones.push_back({begin - std::min(begin, kOnsetRows), begin + kOnsetRows, kOnsetRows});
  }
  return zones;
}

/// x, y, x, y and so on, with a null y for a gap.
void write_points(ChartJson& json, const ChartAxis& timeline, std::span<const double> values,
                  std::span<const std::size_t> ends) {
  json.raw("\"points\":[");
  std::span<const std::size_t> pauses = timeline.pauses();
  for (const std::size_t row : extreme_rows(values, ends)) {
    if (!pauses.empty() && pauses.front() == row) {
      json.number(std::midpoint(timeline.x(row - 1), timeline.x(row))).number(NAN);
      pauses = pauses.subspan(1);
    }
    json.number(timeline.x(row)).number(values[row]);
  }
  json.close("],");
}

/// Stretches of rows labelled faulty, joined where they are closer than a bucket.
void write_labels(ChartJson& json, const ChartAxis& timeline, std::span<const std::int8_t> labels, std::size_t bucket) {
  json.raw("\"labelled\":[");
  for (std::size_t first = 0; first < labels.size(); ++first) {
    if (labels[first] != 1) continue;
    std::size_t last = first;
    for (std::size_t row = first; row < labels.size() && row <= last + bucket; ++row) {
      if (labels[row] == 1) last = row;
    }
    json.raw("[").number(timeline.scored_x(first)).number(timeline.scored_x(last)).close("],");
    first = last;
  }
  json.close("],");
}

void write_band(ChartJson& json, const RunResult& result, std::size_t column) {
  const ColumnSpec& spec = result.scored.schema.columns[column];
  if (spec.type != ColumnType::category) {
    const ColumnProfile& profile = result.profile.columns[column];
    json.raw("\"band\":[").number(profile.band_low).number(profile.band_high).close("],");
    return;
  }
  std::vector<bool> seen(std::min(spec.levels.size(), kMostLevels));
  for (const double index : result.healthy.values[column]) {
    if (index < static_cast<double>(seen.size())) seen[static_cast<std::size_t>(index)] = true;
  }
  json.raw("\"levels\":[");
  for (std::size_t index = 0; index < seen.size(); ++index) {
    json.raw("[").text(spec.levels[index]).raw(seen[index] ? "true]," : "false],");
  }
  json.close("],");
}

}  // namespace

ChartData chart_data(const RunResult& result, std::span<const Event* const> events,
                     std::span<const std::size_t> columns) {
  const ChartAxis timeline(result);
  const std::vector<std::size_t> ends = bucket_ends(timeline.size(), zones_of(timeline, events));
  const std::size_t bucket = (timeline.size() + kOverviewBuckets - 1) / kOverviewBuckets;

  ChartJson json;
  json.raw("{\"axis\":").text(timeline.axis());
  json.raw("\"threshold\":").number(threshold_for(result.false_alarm_rate));
  json.raw("\"extent\":[").number(timeline.x(0)).number(timeline.x(timeline.size() - 1)).close("],");
  json.raw("\"step\":").number(timeline.x(timeline.size() - 1) / timeline.size() - timeline.x(0) / timeline.size());
  json.raw("\"scoredFrom\":").number(timeline.scored_x(0));
  json.raw("\"events\":[");
  for (const Event* event : events) {
    json.raw("[").number(timeline.scored_x(event->start.position)).number(timeline.scored_x(event->end.position));
    json.raw(event->beyond_chance ? "true]," : "false],");
  }
  json.close("],");
  write_labels(json, timeline, result.scored.labels, bucket);
  json.raw("\"score\":{");
  write_points(json, timeline, timeline.scores(), ends);
  json.close("},").raw("\"sensors\":[");
  for (const std::size_t column : columns) {
    write_band(json.raw("{"), result, column);
    write_points(json, timeline, timeline.sensor(column), ends);
    json.close("},");
  }
  return {.json = json.close("]}").take(),
          .rows_per_bucket = bucket,
          .shows_history = timeline.history() > 0,
          .has_pauses = !timeline.pauses().empty()};
}

}  // namespace andon::report
