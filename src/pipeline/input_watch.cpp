#include "pipeline/input_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kNamedLevels = 4;
constexpr double kMoreGaps = 0.2;  // of the rows, beyond the healthy share
constexpr double kStepRatio = 1.9;
constexpr double kMostSteps = 0.9;
constexpr std::size_t kLeastSteps = 10;

}  // namespace

void InputWatch::add(const Table& table, std::size_t begin, const Scores& scores) {
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const std::size_t column = model_.encoder.column(input);
    const ColumnSpec& spec = table.schema.columns[column];
    Column& found = columns_[input];
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (!scores.judged(i)) continue;
      const double value = table.values[column][begin + i];
      if (std::isnan(value)) ++found.gaps;
      if (found.stillness.add(value)) found.longest_ends = table.row_numbers[begin + i];
      if (spec.type != ColumnType::category || !model_.encoder.is_new_level(input, value)) continue;
      ++found.new_level_rows;
      if (found.new_levels.size() < kNamedLevels) found.new_levels.insert(spec.levels[static_cast<std::size_t>(value)]);
    }
  }
  const double step = model_.encoder.time_step();
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores.judged(i)) ++rows_;
    if (step == 0 || table.times.empty()) continue;
    const double time = table.times[begin + i];
    if (time - last_time_ > kStepRatio * step) ++longer_steps_;
    if (time > last_time_ && time - last_time_ < step / kStepRatio) ++shorter_steps_;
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
                         model_.encoder.habits(input).passing_levels
                             ? "Its values come and go there too, so those rows were judged on their other columns."
                             : "If new values are normal there, fit again with that column in --ignore."));
  }
}

void InputWatch::warn_of_spacing(const Context& ctx) const {
  const std::size_t other_steps = std::max(longer_steps_, shorter_steps_);
  if (other_steps < kLeastSteps || static_cast<double>(other_steps) < kMostSteps * static_cast<double>(rows_ - 1))
    return;
  ctx.warn(
      fmt::format("The scored rows lie much {} than the healthy ones, whose usual step is {:g}{}, so the scores cannot "
                  "be trusted. Export both at one interval.",
                  longer_steps_ > shorter_steps_ ? "further apart" : "closer together", model_.encoder.time_step(),
                  model_.schema.time && model_.schema.time->clock != Clock::elapsed ? " s" : ""));
}

std::vector<std::size_t> InputWatch::finish(const Context& ctx) const {
  warn_of_new_levels(ctx);
  warn_of_spacing(ctx);
  std::vector<std::size_t> unwatched;
  std::vector<std::string> patchy;
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const Column& found = columns_[input];
    const Encoder::Habits& habits = model_.encoder.habits(input);
    const std::size_t column = model_.encoder.column(input);
    const std::string& name = model_.schema.columns[column].name;
    const std::size_t still = found.stillness.longest;
    if (static_cast<double>(found.gaps) > (habits.gap_share + kMoreGaps) * static_cast<double>(rows_)) {
      patchy.push_back(name);
    } else if (habits.is_stuck(still)) {
      ctx.warn(
          fmt::format("'{}' gave no new reading for {}, up to row {}; when healthy it never paused for more than {}. "
                      "Check the sensor.",
                      name, counted(still, "row"), found.longest_ends, counted(habits.longest_still, "row")));
    } else {
      continue;
    }
    unwatched.push_back(column);
  }
  if (!patchy.empty()) {
    ctx.warn(
        fmt::format("Far more readings of {} are missing than in the healthy rows. The gaps were filled, so a fault in "
                    "them would not show.",
                    quoted_list(patchy)));
  }
  return unwatched;
}

}  // namespace andon
