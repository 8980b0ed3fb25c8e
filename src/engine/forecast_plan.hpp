// Fits, loads and costs a valid plan for Role::forecaster.
#pragma once

#include "engine/plan.hpp"
#include "methods/forecast/forecaster.hpp"

namespace andon {

ForecasterPtr fit_forecaster(const Plan& plan, const History& history, const Context& ctx);
double forecast_plan_seconds(const Plan& plan, Shape history, double origins);
ForecasterPtr load_forecaster(const Plan& plan, const Reader& saved, const ForecastShape& shape);

}  // namespace andon
