#include "tasks/forecast/forecast_model.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "data/time.hpp"
#include "engine/input_watch.hpp"
#include "engine/model_file.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr double kWidest = 1e4;  // deviations
constexpr std::size_t kRecentSteps = 20;
constexpr float kOffsetKept = 0.8F;  // from step to step of a gap, so that a long one returns to the usual cycle

/// Says whether a target lacks its last readings, or most of those that the forecasters look back on.
bool lacks_recent_readings(const ForecastModel& model, const Timeline& timeline, const Context& ctx) {
  const auto is_reading = [](double value) { return !std::isnan(value); };
  std::vector<std::string> lacking;
  for (std::size_t target = 0; target < model.outlook.targets(); ++target) {
    const std::span<const double> values = timeline.values[target];
    if (std::ranges::none_of(values, is_reading)) {
      throw Error(ErrorCode::bad_data, fmt::format("'{}' has no reading to forecast from", model.spec(target).name),
                  "Give a file in which it has readings");
    }
    const auto among_last = [&](std::size_t steps) {
      return static_cast<std::size_t>(std::ranges::count_if(values.last(std::min(steps, values.size())), is_reading));
    };
    const std::size_t wanted = std::max(model.outlook.periods[target], kRecentSteps);
    if (among_last(4) == 0 || 2 * among_last(wanted) < wanted) {
      lacking.push_back(fmt::format("{} ({} of the last {})", model.spec(target).name, among_last(wanted), wanted));
    }
  }
  if (lacking.empty()) return false;
  ctx.warn(fmt::format("The latest steps lack readings of {}, so the forecast is less sure than its interval says.",
                       quoted_list(lacking)));
  return true;
}

/// Says whether a target that varied before has held one value for two of its periods, and for at least
/// kLeastStillRows.
bool is_stuck(const ForecastModel& model, const Timeline& timeline, std::size_t target) {
  const std::size_t steps = std::max(kLeastStillRows, 2 * model.outlook.periods[target]);
  if (timeline.steps() < steps) return false;
  const auto last = std::span(timeline.values[target]).last(steps);
  if (!std::ranges::all_of(last, [&](double value) { return value == last.front(); })) return false;
  // A set point or a state holds its value by nature, and did so before.
  const auto before = std::span(timeline.values[target]).first(timeline.steps() - steps);
  std::size_t end = before.size();
  while (end > 0 && before[end - 1] == last.front()) --end;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < end; ++i) repeats += before[i] == before[i - 1] ? 1 : 0;
  return end > kRecentSteps && 2 * repeats < end;
}

bool overrides_many(const Timeline& timeline) { return 10 * timeline.rows_overridden > timeline.rows_used; }

/// Gives the median of the same phase in the three periods before.
float usual_in_phase(const Matrix& rows, std::size_t row, std::size_t column, std::size_t period) {
  std::array<float, 3> earlier{};
  for (std::size_t k = 0; k < earlier.size(); ++k)
    earlier.at(k) = rows(row - std::min(k + 1, row / period) * period, column);
  std::ranges::sort(earlier);
  return earlier[1];
}

}  // namespace

void ForecastModel::warn_of_changes(const Timeline& timeline, const Context& ctx) const {
  if (timeline.rows_before > 0) {
    ctx.warn(
        fmt::format("The forecast leaves out the first {}, which lie too many steps before the last, at {}.",
                    counted(timeline.rows_before, "row"),
                    format_time(timeline.end_time, timeline.spacing.step > 0 ? schema.time->clock : Clock::elapsed)));
  }
  if (overrides_many(timeline)) {
    ctx.warn(
        fmt::format("{} of {} fall on the same step as a later row, whose readings replace theirs. If the file "
                    "holds several machines, give each its own file or columns.",
                    timeline.rows_overridden, counted(timeline.rows_used, "row")));
  }
  const std::size_t filled = timeline.steps() + timeline.rows_overridden -
                             std::min(timeline.rows_used, timeline.steps() + timeline.rows_overridden);
  if (10 * filled > timeline.steps()) {
    ctx.warn(
        fmt::format("The rows are unevenly spaced: {} of {} have none, and are filled from earlier ones. Times that "
                    "never have a reading, such as nights, are forecast too, but untested.",
                    filled, counted(timeline.steps(), "step")));
  }
  std::vector<std::string> spiked;
  for (std::size_t c = 0; c < timeline.spikes.size(); ++c) {
    if (timeline.spikes[c] > 0) spiked.push_back(fmt::format("{} ({})", spec(c).name, timeline.spikes[c]));
  }
  if (!spiked.empty()) ctx.warn(fmt::format("The forecast takes lone spikes as gaps: {}.", quoted_list(spiked)));
}

Matrix ForecastModel::scaled(const Timeline& timeline) const {
  Matrix rows(timeline.steps(), columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const std::vector<double>& values = timeline.values[c];
    const auto scale = [&](double value) {
      return static_cast<float>(std::clamp((value - means[c]) / deviations[c], -kWidest, kWidest));
    };
    const auto first = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
    const std::size_t period = c < outlook.targets() ? outlook.periods[c] : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) {
        rows(i, c) = scale(values[i]);
      } else if (period > 0 && i > period) {
        const float offset = rows(i - 1, c) - usual_in_phase(rows, i - 1, c, period);
        rows(i, c) = usual_in_phase(rows, i, c, period) + kOffsetKept * offset;
      } else {
        rows(i, c) = i > 0 ? rows(i - 1, c) : scale(first == values.end() ? means[c] : *first);
      }
    }
  }
  return rows;
}

double ForecastModel::unscaled(float value, std::size_t target) const {
  return means[target] + deviations[target] * value;
}

Forecast ForecastModel::forecast(const Timeline& timeline, const Context& ctx) const {
  const bool lacking = lacks_recent_readings(*this, timeline, ctx);
  const Matrix rows = scaled(timeline);
  const std::size_t targets = outlook.targets();
  std::vector<float> blend(outlook.horizon * targets);
  for (const ForecastMember& member : members) {
    const Matrix own = member.forecaster->forecast(rows, std::vector{rows.rows()}, ctx);
    for (std::size_t cell = 0; cell < blend.size(); ++cell) {
      blend[cell] += static_cast<float>(member.weights[cell % targets]) * own(0, cell);
    }
  }
  Forecast found{.targets = std::vector<TargetForecast>(targets)};
  if (lacking) found.doubts.emplace_back("The forecast rests on few recent readings.");
  if (timeline.rows_after > kLongestBlink) {
    found.doubts.push_back(fmt::format("The last {} have no readings, so the forecast starts before them.",
                                       counted(timeline.rows_after, "row")));
  }
  for (std::size_t target = 0; target < targets; ++target) {
    if (is_stuck(*this, timeline, target))
      found.doubts.push_back(fmt::format("Check '{}': it has stopped changing.", shortened(spec(target).name)));
  }
  if (overrides_many(timeline))
    found.doubts.emplace_back("Many rows share a time, and the forecast rests on only the last of each.");
  if (timeline.spacing.step > 0) found.clock = schema.time->clock;
  for (std::size_t step = 0; step < outlook.horizon; ++step) {
    found.times.push_back(timeline.time_of(timeline.steps() + step));
    for (std::size_t target = 0; target < targets; ++target) {
      const double value = unscaled(blend[step * targets + target], target);
      const double floor =
          unscaled(rows(rows.rows() - 1, target), target) < -1e-6 * deviations[target] ? -HUGE_VAL : floors[target];
      TargetForecast& course = found.targets[target];
      course.forecast.push_back(std::max(value, floor));
      course.lower.push_back(std::max(value - reaches[target][step], floor));
      course.upper.push_back(course.forecast.back() + reaches[target][step]);
    }
  }
  return found;
}

std::string serialise(const ForecastModel& model) {
  Writer out = model_archive(Kind::series);
  model.schema.save(out.child("schema"));
  out.count("horizon", model.outlook.horizon);
  out.number("step", model.spacing.step);
  out.count("months", model.spacing.months);
  out.array("columns", model.columns);
  out.array("means", model.means);
  out.array("deviations", model.deviations);
  out.array("floors", model.floors);
  out.array("periods", model.outlook.periods);
  for (const std::vector<double>& reach : model.reaches) out.append("intervals").array("reach", reach);
  for (const ForecastMember& member : model.members) {
    Writer part = out.append("members");
    part.text("plan", nlohmann::ordered_json(member.plan).dump());
    part.array("weights", member.weights);
    save_step(member.plan.detector, *member.forecaster, part.child("forecaster"));
  }
  return sealed(out);
}

ForecastModel forecast_model_in(const Reader& in) {
  ForecastModel model{.schema = Schema::load(in.child("schema")),
                      .spacing = {in.number("step"), static_cast<int>(in.count("months", 12))},
                      .columns = in.array<std::size_t>("columns")};
  const std::size_t columns = model.columns.size();
  model.means = in.array<double>("means", columns);
  model.deviations = in.array<double>("deviations", columns);
  model.outlook = {columns, in.count("horizon", kMostHorizon), in.array<std::size_t>("periods")};
  const std::size_t targets = model.outlook.targets();
  model.floors = in.array<double>("floors", targets);
  Reader::require(model.outlook.horizon > 0 && targets > 0 && targets <= columns, "periods");
  Reader::require(std::ranges::max(model.columns) < model.schema.columns.size(), "columns");
  Reader::require(model.spacing.step == 0 || (model.spacing.step > 0 && model.schema.time), "step");
  for (const Reader& interval : in.list("intervals")) {
    model.reaches.push_back(interval.array<double>("reach", model.outlook.horizon));
  }
  for (const Reader& part : in.list("members")) {
    const Plan plan = validated(parse_plans(part.text("plan")).front(), Kind::series, Role::forecaster);
    model.members.push_back(
        {plan, load_forecaster(plan, part.child("forecaster"), model.outlook), part.array<double>("weights", targets)});
  }
  Reader::require(model.reaches.size() == targets && !model.members.empty(), "members");
  return model;
}

}  // namespace andon
