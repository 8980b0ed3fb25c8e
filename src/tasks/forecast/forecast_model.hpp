#pragma once

#include <string>
#include <vector>

#include "engine/forecast_plan.hpp"
#include "engine/plan.hpp"
#include "methods/forecast/forecaster.hpp"
#include "tasks/forecast/timeline.hpp"

namespace andon {

inline constexpr std::size_t kMostHorizon = 1000;
inline constexpr double kIntervalShare = 0.9;  // of readings that an interval should hold

struct ForecastMember {
  Plan plan;
  ForecasterPtr forecaster;
  std::vector<double> weights;  // per target; over the members they add up to 1
};

/// One target, in its own unit, at each step of the horizon.
struct TargetForecast {
  std::vector<double> forecast;
  std::vector<double> lower;
  std::vector<double> upper;
};

struct Forecast {
  std::optional<Clock> clock;  // absent where the times are row numbers
  std::vector<double> times;
  std::vector<TargetForecast> targets;
  std::vector<std::string> doubts;  // as in a Verdict
};

struct ForecastModel {
  Schema schema;
  Spacing spacing;
  std::vector<std::size_t> columns;  // of the schema, the targets first
  std::vector<double> means;         // these two per column
  std::vector<double> deviations;
  std::vector<double> floors;  // per target: 0 if it was never negative
  ForecastShape outlook;
  std::vector<ForecastMember> members;
  std::vector<std::vector<double>> reaches;  // per target and step: half the interval

  const ColumnSpec& spec(std::size_t column) const { return schema.columns[columns[column]]; }
  Timeline timeline(const Table& table) const { return {table, columns, spacing}; }
  /// Says what was left out or filled in.
  void warn_of_changes(const Timeline& timeline, const Context& ctx) const;
  /// Gives the rows in the form of History::rows.
  Matrix scaled(const Timeline& timeline) const;
  double unscaled(float value, std::size_t target) const;

  /// Forecasts from the timeline's end. Throws ErrorCode::bad_data if a target has no reading there.
  Forecast forecast(const Timeline& timeline, const Context& ctx) const;
};

std::string serialise(const ForecastModel& model);
ForecastModel forecast_model_in(const Reader& in);

}  // namespace andon
