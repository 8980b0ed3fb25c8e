#include "baseline/stops.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kSettlingRows = 10;  // of a stop, in which the machine may still be running down
constexpr std::size_t kStartingRows = 3;   // at its end, in which it may already be starting
constexpr std::size_t kLeastSettledRows = 10;
constexpr std::size_t kRowsForEachSettled = 200;
constexpr std::size_t kRoutineStops = 3;
constexpr std::size_t kLeastUnusualRows = 3;
constexpr std::size_t kMostStopSamples = 4096;
constexpr double kRunawayShare = 0.5;  // of a sensor's range over all healthy rows
constexpr double kParkingJumps = 5;
constexpr double kLeastShareRows = 200;
constexpr double kMoreStopped = 0.25;    // of the rows
constexpr std::size_t kMostStates = 16;  // of a category whose new values matter in a stop
constexpr double kRareReadings = 0.002;

double largest_jump(const MachineHistory& history, std::size_t column) {
  const std::vector<double>& values = history.table->values[column];
  double largest = 0;
  for (std::size_t i = 1; i < history.sample.size(); ++i) {
    const double jump = std::abs(values[history.sample[i]] - values[history.sample[i - 1]]);
    if (jump > largest && history.sample[i] == history.sample[i - 1] + 1) largest = jump;
  }
  return largest;
}

void add_healthy_states(const MachineHistory& history, std::size_t column, std::vector<std::uint64_t>& levels) {
  std::set<double> seen;
  for (const std::size_t row : history.healthy) {
    if (const double level = history.table->values[column][row]; !std::isnan(level)) seen.insert(level);
  }
  if (seen.size() > kMostStates) return;
  for (const double level : seen) levels.insert(levels.end(), {column, static_cast<std::uint64_t>(level)});
}

}  // namespace

double StopLimits::Envelope::weather_effect(const Table& table, std::size_t row) const {
  double effect = 0;
  for (const auto& [weather, slope] : slopes) effect += slope * table.values[weather][row];
  return effect;
}

std::pair<double, double> StopLimits::Envelope::possible_effect(const Table& table, std::size_t row) const {
  std::pair<double, double> effect;
  for (const auto& [weather, slope] : slopes) {
    const double reading = table.values[weather][row];
    const ColumnSpec& spec = table.schema.columns[weather];
    const double one = slope * (std::isnan(reading) ? spec.low : reading);
    const double other = slope * (std::isnan(reading) ? spec.high : reading);
    effect = {effect.first + std::min(one, other), effect.second + std::max(one, other)};
  }
  return effect;
}

StopLimits::StopLimits(const Schema& schema) {
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const ColumnSpec& spec = schema.columns[column];
    if (spec.type == ColumnType::number && spec.high > spec.low)
      envelopes_.push_back({column, spec.high, spec.high, -HUGE_VAL, spec.high - spec.low});
  }
}

/// Returns the rows in which a healthy stop had settled.
std::vector<std::size_t> StopLimits::measure_stops(const MachineHistory& history, bool is_vouched_for) {
  std::vector<std::span<const std::size_t>> stops;
  const std::span<const std::size_t> rows = history.healthy;
  for (std::size_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
    if (history.stopped[rows[begin]] == 0) continue;
    while (end < rows.size() && rows[end] == rows[end - 1] + 1 && history.stopped[rows[end]] != 0) ++end;
    stops.push_back(rows.subspan(begin, end - begin));
  }
  if (!is_vouched_for) {  // the longest may be the very trip that the user is looking for
    std::ranges::stable_sort(stops, {}, [](const auto& stop) { return stop.size(); });
    stops.resize(stops.size() < kRoutineStops ? 0 : stops.size() - 1 - stops.size() / 10);
  }
  count_ = stops.size();
  std::vector<std::size_t> settled;
  for (const std::span<const std::size_t> stop : stops) {
    longest_rows_ = std::max(longest_rows_, stop.size());
    for (std::size_t i = kSettlingRows; i + kStartingRows < stop.size(); ++i) settled.push_back(stop[i]);
  }
  double share = 0;
  for (const std::size_t row : is_vouched_for || count_ > 0 ? rows : rows.first(0))
    most_share_ = std::max(most_share_, share += (history.stopped[row] - share) / share_rows());
  if (settled.size() < std::max(kLeastSettledRows, rows.size() / kRowsForEachSettled)) settled.clear();
  return settled;
}

StopLimits::StopLimits(const MachineHistory& history, const Roles& roles, std::span<const WeatherSlopes> slopes,
                       bool is_vouched_for) {
  const Table& table = *history.table;
  const std::vector<std::size_t> settled = measure_stops(history, is_vouched_for);
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    if (table.schema.columns[column].type == ColumnType::category && count_ > 0 && !roles.is_input(column))
      add_healthy_states(history, column, levels_);
    if (table.schema.columns[column].type != ColumnType::number || roles.is_input(column)) continue;
    Envelope envelope{.column = column, .settled_low = -HUGE_VAL, .slopes = slopes[column]};
    const auto bounds = [&](std::span<const std::size_t> rows) {
      std::vector<double> values;
      for (std::size_t i = 0; i < rows.size(); i += 1 + rows.size() / kMostStopSamples)
        values.push_back(table.values[column][rows[i]] - envelope.weather_effect(table, rows[i]));
      values = readings(values);
      return std::pair(quantile(values, kRareReadings), quantile(values, 1 - kRareReadings));
    };
    const auto [running_low, running_high] = bounds(history.sample);
    const auto [low, high] = bounds(settled);
    envelope.highest = std::fmax(running_high, high);
    envelope.settled_high = std::isnan(high) ? running_high : high;
    if (!std::isnan(low)) envelope.settled_low = low;
    const double range = envelope.highest - std::fmin(running_low, low);
    // Without a healthy stop to go by, a part may get warmer once its cooling stops, and whatever can jump, as a blade
    // or a valve can, may go to a parking position.
    envelope.margin =
        std::isnan(high) ? std::max(range, kParkingJumps * largest_jump(history, column)) : kRunawayShare * range;
    // A switch that never moved is judged as a constant is while the machine runs.
    const auto has_moved = [&](std::size_t row) { return std::abs(table.values[column][row] - running_high) > 0; };
    if (range == 0 && count_ > 0 && std::ranges::none_of(history.healthy, has_moved))
      envelope.margin = running_high == 0 ? 0.25 : 0.05 * std::abs(running_high);
    if (envelope.margin > 0 && std::isfinite(envelope.margin)) envelopes_.push_back(std::move(envelope));
  }
}

bool StopLimits::is_unusual(std::size_t stopped_rows) const {
  return stopped_rows >= std::max(kLeastUnusualRows, 2 * longest_rows_ + 1);
}

double StopLimits::share_rows() const { return std::max(kLeastShareRows, 4 * static_cast<double>(longest_rows_)); }

bool StopLimits::is_unusual_share(double stopped_share) const { return stopped_share > most_share_ + kMoreStopped; }

void StopLimits::learn_from(const StopLimits& sister) {
  if (count_ >= kRoutineStops) return;
  count_ = std::max(count_, sister.count_);
  longest_rows_ = std::max(longest_rows_, sister.longest_rows_);
  most_share_ = std::max(most_share_, sister.most_share_);
}

void StopLimits::judge(const Table& table, std::size_t row, std::size_t stopped_rows, std::span<const double> offsets,
                       std::span<float> shifts, std::span<double> bounds) const {
  const bool has_settled = stopped_rows > kSettlingRows;
  // In a stop longer than any that was learnt, a sensor may go on falling.
  const bool knows_low = has_settled && stopped_rows <= longest_rows_;
  for (const Envelope& envelope : envelopes_) {
    auto [least, most] = envelope.possible_effect(table, row);
    if (!offsets.empty()) (offsets[envelope.column] < 0 ? least : most) += offsets[envelope.column];
    const double value = table.values[envelope.column][row];
    const double bound = std::clamp(value, least + (knows_low ? envelope.settled_low : -HUGE_VAL),
                                    most + (has_settled ? envelope.settled_high : envelope.highest));
    if (std::isnan(value) || value == bound) continue;
    shifts[envelope.column] = static_cast<float>(std::clamp((value - bound) / envelope.margin, -1e15, 1e15));
    bounds[envelope.column] = bound;
  }
  // A state that the healthy rows never had, such as "Trip", is no routine stop.
  for (std::size_t begin = 0, end = 0; begin < levels_.size(); begin = end) {
    const double level = table.values[levels_[begin]][row];
    bool is_known = std::isnan(level);
    for (; end < levels_.size() && levels_[end] == levels_[begin]; end += 2)
      is_known = is_known || level == static_cast<double>(levels_[end + 1]);
    if (!is_known) shifts[levels_[begin]] = 1;
  }
}

void StopLimits::save(Writer out) const {
  out.count("count", count_);
  out.count("longest_rows", longest_rows_);
  std::vector<double> values;
  for (const Envelope& envelope : envelopes_) {
    values.insert(values.end(), {static_cast<double>(envelope.column), envelope.highest, envelope.settled_high,
                                 envelope.settled_low, envelope.margin, static_cast<double>(envelope.slopes.size())});
    for (const auto& [weather, slope] : envelope.slopes)
      values.insert(values.end(), {static_cast<double>(weather), slope});
  }
  out.array("envelopes", values);
  out.number("most_share", most_share_);
  out.array("levels", levels_);
}

StopLimits::StopLimits(const Reader& in, const Schema& schema)
    : count_(in.count("count")),
      longest_rows_(in.count("longest_rows", SIZE_MAX / 4)),
      most_share_(in.number("most_share")),
      levels_(in.array<std::uint64_t>("levels")) {
  for (std::size_t i = 0; i < levels_.size(); i += 2)
    Reader::require(i + 1 < levels_.size() && levels_[i] < schema.columns.size(), "levels");
  const std::vector<double> values = in.array<double>("envelopes");
  std::size_t place = 0;
  const auto next = [&] {
    Reader::require(place < values.size(), "envelopes");
    return values[place++];
  };
  const auto next_index = [&] {
    const double index = next();
    Reader::require(index >= 0 && index < static_cast<double>(schema.columns.size()), "envelopes");
    return static_cast<std::size_t>(index);
  };
  while (place < values.size()) {
    Envelope envelope{next_index(), next(), next(), next(), next()};
    Reader::require(envelope.settled_low <= std::min(envelope.settled_high, envelope.highest) && envelope.margin > 0,
                    "envelopes");
    envelope.slopes.resize(next_index());
    for (auto& slope : envelope.slopes) slope = {next_index(), next()};
    envelopes_.push_back(std::move(envelope));
  }
}

}  // namespace andon
