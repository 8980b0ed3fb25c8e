#pragma once

#include <string>

#include "engine/forecast/forecast_trainer.hpp"

namespace andon::report {

/// A row's number where there is no clock.
std::string time_text(double time, std::optional<Clock> clock);

/// The mean over the targets of the backtest's error over the better naive one; NaN if that made no error.
double error_over_naive(const ForecastResult& found);

/// Where the first target is heading.
std::string outlook_words(const ForecastModel& model, const Forecast& forecast);

std::string summary(const ForecastResult& found);

}  // namespace andon::report
