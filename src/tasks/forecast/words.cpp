#include "tasks/forecast/result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/time.hpp"
#include "numeric/statistics.hpp"
#include "report/words.hpp"

namespace andon::report {

std::string time_text(double time, std::optional<Clock> clock) {
  return clock.value_or(Clock::elapsed) == Clock::elapsed ? fmt::format("{:.13g}", time) : format_time(time, *clock);
}

double error_over_naive(const ForecastResult& found) {
  std::vector<double> ratios;
  for (std::size_t target = 0; target < found.checks.size(); ++target) {
    const ForecastCheck& check = found.checks[target];
    const double naive = std::min(check.naive.mean, check.last_reading.mean);
    if (naive > 1e-6 * found.model.deviations[target]) ratios.push_back(check.blend.mean / naive);
  }
  return moments(ratios).mean;
}

std::string outlook_words(const ForecastModel& model, const Forecast& forecast) {
  const TargetForecast& course = forecast.targets[0];
  const ColumnSpec& column = model.spec(0);
  const double scale = (course.upper.back() - course.lower.back()) / 2;
  const std::size_t others = forecast.targets.size() - 1;
  return fmt::format(
      "At {}{}, {} ahead, '{}' is forecast at {}, and with {} chance {}.{}", forecast.clock ? "" : "row ",
      time_text(forecast.times.back(), forecast.clock), counted(forecast.times.size(), "step"), shortened(column.name),
      with_unit(figure(course.forecast.back(), scale), column.unit), percent(kIntervalShare),
      range(course.lower.back(), course.upper.back(), scale, column.unit),
      others > 0 ? fmt::format(" It has {} beside it in forecast.csv.", counted(others, "other column")) : "");
}

std::string summary(const ForecastResult& found) {
  const double ratio = error_over_naive(found);
  const bool seasonal = std::ranges::max(found.model.outlook.periods) > 0;
  const std::string rival =
      seasonal ? "repeating the last period or reading, whichever did better" : "repeating the last reading";
  std::string outcome = "the naive forecast made no error to compare with";
  if (std::abs(ratio - 1) < 0.02) {
    outcome = "the error was about that of " + rival;
  } else if (!std::isnan(ratio)) {
    outcome = fmt::format("the error was {:.0f}% {} that of {}", 100 * std::abs(ratio - 1),
                          ratio < 1 ? "below" : "above", rival);
  }
  return fmt::format("{} In a backtest from {}, {}.", outlook_words(found.model, found.forecast),
                     counted(found.origins.size(), "past moment"), outcome);
}

}  // namespace andon::report
