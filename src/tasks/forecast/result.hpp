#pragma once

#include <string>

#include "agents/request.hpp"
#include "report/markup.hpp"
#include "tasks/forecast/forecast_trainer.hpp"

namespace andon::report {

/// Gives a row's number where there is no clock.
std::string time_text(double time, std::optional<Clock> clock);

/// Gives the mean over the targets of the backtest's error over the better naive one. It is NaN if that made no error.
double error_over_naive(const ForecastResult& found);

/// Says where the first target is heading.
std::string outlook_words(const ForecastModel& model, const Forecast& forecast);

std::string summary(const ForecastResult& found);

Html verdict_section(const RunResult& result, const ForecastResult& found);
/// Gives a section for each target, and then one for the backtest.
Html forecast_sections(const ForecastResult& found);

}  // namespace andon::report

namespace andon {

RunResult run_forecast(const RunRequest& request, const Context& ctx);
std::shared_ptr<const TaskResult> task_result(ForecastResult found);

}  // namespace andon
