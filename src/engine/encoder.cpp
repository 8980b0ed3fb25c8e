#include "engine/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostLevels = 32;  // rarer ones share a code
constexpr double kLeapRises = 20;        // usual ones of a counter
constexpr double kLargestFloat = 1e37;
constexpr double kRounding = 1e-14;  // differences in the last digits of a double are not movement

/// A column that never moved has no spread to be measured by. Its unit is 1% of its value, or 0.05 if that is zero,
/// so that a changed setpoint or a flag that rises stands out.
double unit_of_constant(double constant) { return constant == 0 ? 0.05 : 0.01 * std::abs(constant); }

double moved_from_constant(double change, double constant) {
  return std::abs(change) <= kRounding * std::abs(constant) ? 0 : change / unit_of_constant(constant);
}

/// The distance round the circle from 0, which has no jump where the scale ends.
double folded_angle(double angle, double turn) { return std::abs(std::remainder(angle, turn)); }

}  // namespace

double CounterSteps::next(const ColumnSpec& counter, double value, double clock) {
  // A meter that reads 0 for a while has lost its link. If it was reset after all, its next reading is a fall.
  const double leap = kLeapRises * counter.usual_rise;
  const bool dropped_out = value == 0 && !counter.resets && leap > 0 && std::abs(last_value) > leap;
  if (std::isnan(value) || dropped_out) return NAN;
  const double step = value >= last_value && clock > last_clock ? (value - last_value) / (clock - last_clock) : NAN;
  const bool came_back = leap > 0 && step > leap && last_value <= value / 4;
  last_value = value;
  last_clock = clock;
  return came_back ? NAN : step;
}

std::vector<double> profiled_values(const Table& table, std::size_t column, std::size_t begin, std::size_t end,
                                    double time_step) {
  const std::vector<double>& all = table.values[column];
  const ColumnSpec& spec = table.schema.columns[column];
  std::vector<double> values(all.data() + begin, all.data() + end);
  if (spec.type != ColumnType::counter) return values;
  const bool timed = time_step > 0 && !table.times.empty();
  CounterSteps steps;
  for (std::size_t row = begin > 0 ? begin - 1 : 0; row < end; ++row) {
    const double clock = timed ? table.times[row] / time_step : static_cast<double>(table.row_numbers[row]);
    const double step = steps.next(spec, all[row], clock);
    if (row >= begin) values[row - begin] = step;
  }
  return values;
}

double usual_time_step(std::span<const double> times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  }
  return steps.empty() ? 0 : quantile(steps, 0.5);
}

double Encoder::clock(const Table& table, std::size_t row, std::size_t position) const {
  return table.times.empty() || time_step_ == 0 ? static_cast<double>(position) : table.times[row] / time_step_;
}

Encoder::Encoder(const Table& healthy, Kind kind, double time_step, const Context& ctx) : time_step_(time_step) {
  std::vector<std::string> empty;
  std::vector<std::string> counters;
  for (std::size_t column = 0; column < healthy.values.size(); ++column) {
    const ColumnSpec& spec = healthy.schema.columns[column];
    Input input{.column = column, .type = spec.type};
    std::vector<double> readings;
    readings.reserve(healthy.rows());
    CounterSteps steps;
    Stillness stillness;
    std::size_t gaps = input.statistics.longest_gap = 0;
    for (std::size_t row = 0; row < healthy.rows(); ++row) {
      double value = healthy.values[column][row];
      if (spec.type == ColumnType::counter)
        value = steps.next(spec, value, clock(healthy, row, healthy.row_numbers[row]));
      if (!std::isnan(value)) readings.push_back(value);
      stillness.add(value);
      gaps = std::isnan(value) ? gaps + 1 : 0;
      input.statistics.longest_gap = std::max(input.statistics.longest_gap, gaps);
    }
    if (readings.empty()) {
      empty.push_back(spec.name);
      continue;
    }
    input.statistics.gap_share = 1 - static_cast<double>(readings.size()) / static_cast<double>(healthy.rows());
    if (kind == Kind::series && (spec.type == ColumnType::number || spec.type == ColumnType::angle) &&
        10 * stillness.longest < healthy.rows()) {
      input.statistics.longest_still = stillness.longest;
    }
    if (spec.type == ColumnType::category) {
      fit_category(input, healthy);
    } else {
      const auto [least, most] = std::ranges::minmax(readings);
      input.statistics.least = least;
      input.statistics.most = most;
      input.centre = quantile(readings, 0.5);
      input.constant = most - least <= kRounding * std::abs(input.centre);
      if (spec.type == ColumnType::counter && (kind != Kind::series || most - least <= 1e-6 * input.centre)) {
        counters.push_back(spec.name);
        continue;
      }
    }
    inputs_.push_back(std::move(input));
  }
  if (!empty.empty()) ctx.warn(fmt::format("Left out for lack of healthy readings: {}.", quoted_list(empty)));
  if (!counters.empty()) ctx.warn(fmt::format("Left out, since they only count up: {}.", quoted_list(counters)));
  if (inputs_.empty()) {
    throw Error(ErrorCode::bad_data, "No column holds readings to learn from", "Check the file and --ignore");
  }
}

void Encoder::fit_category(Input& input, const Table& healthy) {
  std::vector<std::size_t> counts(healthy.schema.columns[input.column].levels.size());
  std::size_t runs = 0;
  double previous = -1;
  for (const double value : healthy.values[input.column]) {
    if (std::isnan(value)) continue;
    ++counts[static_cast<std::size_t>(value)];
    if (value != previous) ++runs;
    previous = value;
  }
  std::vector<std::size_t> seen;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] > 0) seen.push_back(level);
  }
  std::ranges::stable_sort(seen, std::greater{}, [&](std::size_t level) { return counts[level]; });
  input.statistics.passing_levels = seen.size() >= 3 && runs == seen.size();

  // Levels met once share the code of new ones, which teaches how often those turn up (Good and Turing).
  const auto repeated = std::ranges::count_if(counts, [](std::size_t count) { return count > 1; });
  input.levels = static_cast<std::uint32_t>(std::clamp<std::size_t>(repeated, 1, kMostLevels));
  input.codes.assign(counts.size(), -1);
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    input.codes[seen[rank]] = static_cast<std::int32_t>(std::min<std::size_t>(rank, input.levels));
  }
}

std::vector<std::uint32_t> Encoder::levels() const {
  std::vector<std::uint32_t> all(size());
  std::ranges::transform(inputs_, all.begin(), &Input::levels);
  return all;
}

double Encoder::unit(std::size_t input) const { return inputs_[input].constant ? unit_of_constant(centre(input)) : 1; }

void Encoder::fold_angles() {
  for (Input& input : inputs_) input.is_folded = input.type == ColumnType::angle && !input.constant;
}

bool Encoder::has_reading(std::span<const float> row) const {
  bool numbers = false;
  bool level = false;
  for (std::size_t j = 0; j < size(); ++j) {
    const bool category = inputs_[j].levels > 0;
    if (!category && !std::isnan(row[j])) return true;
    numbers = numbers || !category;
    level = level || !std::isnan(row[j]);
  }
  return level && !numbers;
}

bool Encoder::is_new_level(std::size_t input, double value) const {
  const Input& category = inputs_[input];
  if (category.levels == 0 || std::isnan(value)) return false;
  const auto level = static_cast<std::size_t>(value);
  return level >= category.codes.size() || category.codes[level] < 0;
}

Matrix Encoder::operator()(const Table& table, std::size_t begin, std::size_t end, State& state) const {
  Matrix encoded(end - begin, size());
  for (std::size_t j = 0; j < size(); ++j) {
    const Input& input = inputs_[j];
    const ColumnSpec& spec = table.schema.columns[input.column];
    for (std::size_t row = begin; row < end; ++row) {
      double value = table.values[input.column][row];
      if (input.type == ColumnType::category) {
        if (is_new_level(j, value)) {
          value = input.statistics.passing_levels ? NAN : static_cast<double>(input.levels);
        } else if (!std::isnan(value)) {
          value = input.codes[static_cast<std::size_t>(value)];
        }
      } else {
        if (input.type == ColumnType::counter) {
          value = state.counters[j].next(spec, value, clock(table, row, state.seen + row - begin));
        }
        value = input.is_folded ? folded_angle(value, spec.turn) - spec.turn / 4 : value - input.centre;
        if (input.constant) value = moved_from_constant(value, input.centre);
        value = std::clamp(value, -kLargestFloat, kLargestFloat);
      }
      encoded(row - begin, j) = static_cast<float>(value);
    }
  }
  state.seen += end - begin;
  return encoded;
}

Matrix Encoder::for_scoring(const Schema& schema, const Table& table, std::size_t begin, std::size_t end,
                            State& state) const {
  constexpr double kWidthsBeyond = 5;
  Matrix encoded = (*this)(table, begin, end, state);
  for (std::size_t j = 0; j < size(); ++j) {
    const Input& input = inputs_[j];
    const ColumnSpec& spec = schema.columns[input.column];
    for (std::size_t row = begin; row < end && input.type == ColumnType::number; ++row) {
      const double cell = table.values[input.column][row];
      if (!std::isnan(cell) || !(is_same_value(cell, kOverRange) || is_same_value(cell, kUnderRange))) continue;
      const double beyond =
          kWidthsBeyond * (spec.high > spec.low ? spec.high - spec.low : std::max(std::abs(spec.high), 1.0));
      double value = (is_same_value(cell, kOverRange) ? spec.high + beyond : spec.low - beyond) - input.centre;
      if (input.constant) value = moved_from_constant(value, input.centre);
      encoded(row - begin, j) = static_cast<float>(std::clamp(value, -kLargestFloat, kLargestFloat));
    }
  }
  return encoded;
}

std::vector<double> Encoder::State::clocks() const {
  std::vector<double> all;
  for (const CounterSteps& counter : counters) all.insert(all.end(), {counter.last_value, counter.last_clock});
  return all;
}

void Encoder::State::set_clocks(std::span<const double> clocks) {
  for (std::size_t j = 0; j < counters.size(); ++j) counters[j] = {clocks[2 * j], clocks[2 * j + 1]};
}

void Encoder::save(Writer out) const {
  out.number("time_step", time_step_);
  for (const Input& input : inputs_) {
    Writer saved = out.append("inputs");
    saved.count("column", input.column);
    saved.number("centre", input.centre);
    saved.count("constant", input.constant ? 1 : 0);
    if (input.is_folded) saved.count("folded", 1);
    saved.count("levels", input.levels);
    saved.array("codes", input.codes);
    saved.number("gap_share", input.statistics.gap_share);
    saved.count("longest_still", input.statistics.longest_still);
    saved.count("longest_gap", input.statistics.longest_gap);
    saved.count("passing_levels", input.statistics.passing_levels ? 1 : 0);
    saved.array("range", std::vector{input.statistics.least, input.statistics.most});
  }
}

Encoder::Encoder(const Reader& in, const Schema& schema) : time_step_(in.number("time_step")) {
  for (const Reader& saved : in.list("inputs")) {
    const std::size_t column = saved.count("column");
    Reader::require(column < schema.columns.size(), "column");
    inputs_.push_back(
        {.column = column,
         .type = schema.columns[column].type,
         .centre = saved.number("centre"),
         .constant = saved.count("constant") > 0,
         .is_folded = saved.has("folded") && schema.columns[column].type == ColumnType::angle,
         .levels = static_cast<std::uint32_t>(saved.count("levels", kMostLevels)),
         .codes = saved.array<std::int32_t>("codes"),
         .statistics = {saved.number("gap_share"), saved.count("longest_still"), saved.count("passing_levels") > 0}});
    InputStatistics& statistics = inputs_.back().statistics;
    if (statistics.gap_share == 0) statistics.longest_gap = 0;
    if (saved.has("longest_gap")) statistics.longest_gap = saved.count("longest_gap", InputStatistics::kUnknownGap);
    if (saved.has("range")) {
      const auto range = saved.array<double>("range", 2);
      statistics.least = range[0];
      statistics.most = range[1];
    }
    Reader::require((inputs_.back().type == ColumnType::category) == (inputs_.back().levels > 0), "levels");
  }
  Reader::require(!inputs_.empty(), "inputs");
}

}  // namespace andon
