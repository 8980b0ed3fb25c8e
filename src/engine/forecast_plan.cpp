#include "engine/forecast_plan.hpp"

#include "methods/catalogue.hpp"

namespace andon {
namespace {

LaggedRegressor lagged(const Plan& plan) {
  return {method_named(plan.detector.method), plan.detector.params, plan.features.params};
}

}  // namespace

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

ForecasterPtr load_forecaster(const Plan& plan, const Reader& saved, const ForecastShape& shape) {
  require_known_format(plan.detector, saved);
  const Forecasting* own = method_named(plan.detector.method).forecasting;
  return own != nullptr ? own->load(saved, plan.detector.params, shape) : lagged(plan).load(saved, shape);
}

}  // namespace andon
