#include "pipeline/forecast/forecast_model.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "pipeline/model_file.hpp"

namespace andon {
namespace {

constexpr double kWidest = 1e4;  // deviations

LaggedRegressor lagged(const Plan& plan) {
  return {method_named(plan.detector.method), plan.detector.params, plan.features.params};
}

/// Its readings, or the rows that the forecasters look back on, may have ended early.
void check_recent(const ForecastModel& model, const Timeline& timeline, const Context& ctx) {
  std::vector<std::string> stale;
  for (std::size_t target = 0; target < model.outlook.targets(); ++target) {
    const std::vector<double>& values = timeline.values[target];
    const auto last = std::find_if(values.rbegin(), values.rend(), [](double value) { return !std::isnan(value); });
    if (last == values.rend()) {
      throw Error(ErrorCode::bad_data, fmt::format("'{}' has no reading to forecast from", model.spec(target).name),
                  "Give a file in which it has readings");
    }
    if (last - values.rbegin() > 3) stale.push_back(model.spec(target).name);
  }
  if (!stale.empty()) {
    ctx.warn(
        fmt::format("The last steps have no reading of {}, so the forecast starts from an older one and is less "
                    "sure than its interval says.",
                    quoted_list(stale)));
  }
  const std::size_t wanted = std::max<std::size_t>(std::ranges::max(model.outlook.periods), 24);
  if (timeline.steps() < wanted) {
    ctx.warn(
        fmt::format("The file covers {}, and the forecast looks back on {} or more. It is less sure than its "
                    "interval says.",
                    counted(timeline.steps(), "step"), wanted));
  }
}

}  // namespace

Matrix ForecastModel::scaled(const Timeline& timeline) const {
  Matrix rows(timeline.steps(), columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const std::vector<double>& values = timeline.values[c];
    const auto first = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
    double held = first == values.end() ? means[c] : *first;
    const std::size_t period = c < outlook.targets() ? outlook.periods[c] : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) {
        held = values[i];
      } else if (period > 0 && i > period) {
        held += deviations[c] * (rows(i - period, c) - rows(i - period - 1, c));
      }
      rows(i, c) = static_cast<float>(std::clamp((held - means[c]) / deviations[c], -kWidest, kWidest));
    }
  }
  return rows;
}

double ForecastModel::unscaled(float value, std::size_t target) const {
  return means[target] + deviations[target] * value;
}

Forecast ForecastModel::forecast(const Timeline& timeline, const Context& ctx) const {
  check_recent(*this, timeline, ctx);
  const Matrix rows = scaled(timeline);
  const std::size_t targets = outlook.targets();
  std::vector<float> blend(outlook.horizon * targets);
  for (const ForecastMember& member : members) {
    const Matrix own = member.forecaster->forecast(rows, std::vector{rows.rows()}, ctx);
    for (std::size_t cell = 0; cell < blend.size(); ++cell) {
      blend[cell] += static_cast<float>(member.weights[cell % targets]) * own(0, cell);
    }
  }
  Forecast found{.targets = std::vector<Course>(targets)};
  if (timeline.spacing.step > 0) found.clock = schema.time->clock;
  for (std::size_t step = 0; step < outlook.horizon; ++step) {
    found.times.push_back(timeline.time_of(timeline.steps() + step));
    for (std::size_t target = 0; target < targets; ++target) {
      const double value = unscaled(blend[step * targets + target], target);
      const double floor =
          unscaled(rows(rows.rows() - 1, target), target) < -1e-6 * deviations[target] ? -HUGE_VAL : floors[target];
      Course& course = found.targets[target];
      course.forecast.push_back(std::max(value, floor));
      course.lower.push_back(std::max(value - reaches[target][step], floor));
      course.upper.push_back(course.forecast.back() + reaches[target][step]);
    }
  }
  return found;
}

ForecasterPtr fit_forecaster(const Plan& plan, const History& history, const Context& ctx) try {
  const Forecasting* own = method_named(plan.detector.method).forecasting;
  return own != nullptr ? own->fit(history, plan.detector.params, ctx) : lagged(plan).fit(history, ctx);
} catch (RepairableError& error) {
  if (error.method.empty()) error.method = plan.detector.method;
  throw;
}

double forecast_plan_seconds(const Plan& plan, Shape history, double origins) {
  const Method& method = method_named(plan.detector.method);
  const Cost cost =
      method.forecasting != nullptr ? method.cost(history, plan.detector.params) : lagged(plan).cost(history);
  return (2 * cost.fit + origins * cost.per_row) * 1e-9;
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
    const Reader saved = part.child("forecaster");
    require_known_format(plan.detector, saved);
    const Forecasting* own = method_named(plan.detector.method).forecasting;
    model.members.push_back({plan,
                             own != nullptr ? own->load(saved, plan.detector.params, model.outlook)
                                            : lagged(plan).load(saved, model.outlook),
                             part.array<double>("weights", targets)});
  }
  Reader::require(model.reaches.size() == targets && !model.members.empty(), "members");
  return model;
}

}  // namespace andon
