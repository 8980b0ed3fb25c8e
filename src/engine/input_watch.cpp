#include "engine/input_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "baseline/baseline.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kNamedLevels = 4;
constexpr double kGapShareRows = 100;  // over which the recent share of gaps is averaged
constexpr double kRareGapShare = 0.01;
constexpr double kDeadShare = 0.1;  // of a short file
constexpr double kStepRatio = 1.9;
constexpr double kMostSteps = 0.9;
constexpr std::size_t kLeastSteps = 10;

}  // namespace

bool SensorState::add(double value, const Encoder::InputStatistics& healthy) {
  const bool is_gap = std::isnan(value);
  gaps = is_gap ? gaps + 1 : 0;
  readings = is_gap ? 0 : readings + 1;
  more_gaps += ((is_gap ? 1 : 0) - healthy.gap_share - more_gaps) / kGapShareRows;
  return stillness.add(value);
}

bool SensorState::rests(const DetectorModel& model, std::size_t column, Rest rest) {
  if (rest == Rest::none) return false;
  stillness.run = 0;
  const bool is_needed =
      rest == Rest::stop && std::ranges::count(model.baseline->roles.running, column, &Condition::column) > 0;
  if (!is_needed) gaps = 0;
  return !is_needed;
}

void save_sensors(std::span<const SensorState> sensors, Writer& out) {
  std::vector<double> values;
  std::vector<std::uint64_t> counts;
  std::vector<std::uint64_t> readings;
  std::vector<double> more_gaps;
  for (const SensorState& sensor : sensors) {
    values.push_back(sensor.stillness.value);
    readings.push_back(sensor.readings);
    more_gaps.push_back(sensor.more_gaps);
    counts.insert(counts.end(), {sensor.stillness.run, sensor.gaps, sensor.failed ? 1U : 0U});
  }
  out.array("values", values);
  out.array("counts", counts);
  out.array("readings", readings);
  out.array("more_gaps", more_gaps);
}

void load_sensors(const Reader& in, std::span<SensorState> sensors) {
  const std::size_t size = sensors.size();
  const auto values = in.array<double>("values", size);
  const auto counts = in.array<std::uint64_t>("counts", 3 * size);
  const bool is_format_1 = !in.has("readings");
  const auto readings = is_format_1 ? std::vector<std::uint64_t>(size) : in.array<std::uint64_t>("readings", size);
  const auto more_gaps = is_format_1 ? std::vector<double>(size) : in.array<double>("more_gaps", size);
  for (std::size_t i = 0; i < size; ++i)
    sensors[i] = {{values[i], counts[3 * i]}, counts[3 * i + 1], readings[i], more_gaps[i], counts[3 * i + 2] == 1};
}

void InputWatch::Column::add(double value, std::uint64_t row_number, const Encoder::InputStatistics& healthy) {
  if (sensor.add(value, healthy)) longest_still_ends = row_number;
  if (std::isnan(value)) ++gaps;
  if (sensor.gaps <= longest_gap) return;
  longest_gap = sensor.gaps;
  longest_gap_ends = row_number;
}

/// No other row of a table stands in for one that lacks a measurement.
std::size_t least_outage(const DetectorModel& model, std::size_t input) {
  const std::size_t healthy = model.encoder.statistics(input).longest_gap;
  const bool is_number = model.schema.columns[model.encoder.column(input)].type == ColumnType::number;
  if (model.kind == Kind::table && is_number && healthy == 0) return 1;
  return std::clamp(2 * healthy + 1, kLongestBlink + 1, kLeastStillRows);
}

bool outlasts_healthy_gaps(const DetectorModel& model, std::size_t input, std::size_t gaps) {
  const Encoder::InputStatistics& statistics = model.encoder.statistics(input);
  const double all_gaps = statistics.gap_share * model.independent_rows * model.correlation_rows;
  return statistics.gap_share < kRareGapShare || gaps > 2 * statistics.longest_gap ||
         static_cast<double>(gaps) > all_gaps;
}

int step_against_healthy(const DetectorModel& model, double step) {
  const double usual = model.encoder.time_step();
  if (usual == 0 || std::isnan(step) || step <= 0) return 0;
  return step > kStepRatio * usual ? 1 : step < usual / kStepRatio ? -1 : 0;
}

InputWatch::InputWatch(const DetectorModel& model) : model_(model), columns_(model.encoder.size()) {
  std::vector<bool> learnt(model.schema.columns.size());
  for (std::size_t input = 0; input < columns_.size(); ++input) learnt[model.encoder.column(input)] = true;
  for (std::size_t column = 0; column < learnt.size() && model.kind != Kind::graph; ++column) {
    if (!learnt[column] && model.schema.columns[column].type != ColumnType::counter) unlearnt_.push_back(column);
  }
}

void InputWatch::add(const Table& table, std::size_t begin, const ScoredRows& batch) {
  const Scores& scores = batch.scores;
  std::erase_if(unlearnt_, [&](std::size_t column) {
    const bool read = std::ranges::any_of(std::span(table.values[column]).subspan(begin, scores.size()),
                                          [](double value) { return !std::isnan(value); });
    if (read) revived_.push_back(model_.schema.columns[column].name);
    return read;
  });
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const std::size_t column = model_.encoder.column(input);
    const ColumnSpec& spec = table.schema.columns[column];
    Column& found = columns_[input];
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (!scores.judged(i) || found.sensor.rests(model_, column, batch.rest(i))) continue;
      const double value = table.values[column][begin + i];
      found.add(value, table.row_numbers[begin + i], model_.encoder.statistics(input));
      if (spec.type != ColumnType::category || !model_.encoder.is_new_level(input, value)) continue;
      ++found.new_level_rows;
      if (found.new_levels.size() < kNamedLevels) found.new_levels.insert(spec.levels[static_cast<std::size_t>(value)]);
    }
  }
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores.judged(i) && !model_.calendar.is_usual_blank(table, begin + i)) ++rows_;
    if (table.times.empty()) continue;
    const double time = table.times[begin + i];
    const int side = step_against_healthy(model_, time - last_time_);
    if (side != 0) ++(side > 0 ? longer_steps_ : shorter_steps_);
    last_time_ = time;
  }
}

void InputWatch::warn_of_new_levels(const Context& ctx) const {
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const Column& found = columns_[input];
    if (found.new_level_rows == 0) continue;
    ctx.warn(fmt::format("'{}' has values that the healthy rows lack, such as {}, in {}. {}",
                         model_.schema.columns[model_.encoder.column(input)].name,
                         quoted_list(std::vector(found.new_levels.begin(), found.new_levels.end())),
                         counted(found.new_level_rows, "row"),
                         model_.encoder.statistics(input).passing_levels
                             ? "Its values come and go there too, so those rows were judged on their other columns."
                             : "If new values are normal there, fit again with that column in --ignore."));
  }
}

void InputWatch::doubt_spacing(Verdict& verdict, const Context& ctx) const {
  const std::size_t other_steps = std::max(longer_steps_, shorter_steps_);
  if (other_steps < kLeastSteps || static_cast<double>(other_steps) < kMostSteps * static_cast<double>(rows_ - 1))
    return;
  ctx.warn(
      fmt::format("The scored rows lie much {} than the healthy ones, whose usual step is {:g}{}, so the scores cannot "
                  "be trusted. Export both at one interval.",
                  longer_steps_ > shorter_steps_ ? "further apart" : "closer together", model_.encoder.time_step(),
                  model_.schema.time && model_.schema.time->clock != Clock::elapsed ? " s" : ""));
  verdict.doubts.emplace_back(
      "The rows have another time step than the healthy ones, so their scores cannot be trusted.");
}

bool InputWatch::died(std::size_t input) const {
  const Column& found = columns_[input];
  const auto run = static_cast<double>(found.longest_gap);
  const bool lasting = found.longest_gap >= least_outage(model_, input) ||
                       (found.longest_gap > kLongestBlink && run >= kDeadShare * static_cast<double>(rows_));
  return lasting && outlasts_healthy_gaps(model_, input, found.longest_gap);
}

void InputWatch::finish(Verdict& verdict, const Context& ctx) const {
  warn_of_new_levels(ctx);
  doubt_spacing(verdict, ctx);
  if (!revived_.empty()) {
    verdict.doubts.push_back(
        fmt::format("The readings of {} were not judged, since the healthy rows have none. Fit again on rows that do, "
                    "or use --ignore.",
                    quoted_list(revived_, 3)));
  }
  std::vector<std::string> patchy;
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const Column& found = columns_[input];
    const Encoder::InputStatistics& statistics = model_.encoder.statistics(input);
    const std::size_t column = model_.encoder.column(input);
    const std::string& name = model_.schema.columns[column].name;
    const std::size_t still = found.sensor.stillness.longest;
    if (static_cast<double>(found.gaps) > (statistics.gap_share + kMoreGaps) * static_cast<double>(rows_)) {
      patchy.push_back(name);
    } else if (statistics.is_stuck(still)) {
      ctx.warn(
          fmt::format("'{}' gave no new reading for {}, up to row {}; when healthy it never paused for more than {}. "
                      "Check the sensor.",
                      name, counted(still, "row"), found.longest_still_ends, counted(statistics.longest_still, "row")));
    } else if (died(input)) {
      ctx.warn(fmt::format("'{}' gave no reading for {}, up to row {}. Check the sensor.", name,
                           counted(found.longest_gap, "row"), found.longest_gap_ends));
    } else {
      continue;
    }
    verdict.unwatched.push_back(column);
  }
  if (!patchy.empty()) {
    ctx.warn(
        fmt::format("Far more readings of {} are missing than in the healthy rows. The gaps were filled, so a fault in "
                    "them would not show.",
                    quoted_list(patchy)));
  }
}

}  // namespace andon
