// The files of a run with --forecast, and of forecasting again with its model. See docs/forecasts.md.
#pragma once

#include "agents/result.hpp"
#include "engine/forecast/forecast_trainer.hpp"
#include "report/output_folder.hpp"
#include "report/score_file.hpp"

namespace andon {

inline constexpr std::string_view kForecastHeader = "time,column,forecast,lower,upper\n";

void write_forecast(const ForecastModel& model, const Forecast& forecast, OutputFolder& folder);

std::string run_json(const RunResult& result, const ForecastResult& found);

/// Forecasts from the end of the data.
void score_with(const ForecastModel& model, const Scoring& scoring);

}  // namespace andon
