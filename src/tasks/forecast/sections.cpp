#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "data/time.hpp"
#include "numeric/statistics.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/forecast/result.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kShownForecasts = 12;
constexpr std::size_t kListedTargets = 150;
constexpr std::size_t kShownTrials = 6;
constexpr std::size_t kMostPast = 1500;  // steps drawn before a forecast

/// Values from step `first` on.
struct Curve {
  std::size_t first = 0;
  std::span<const double> values;
  const char* style = "";
};

class Chart {
 public:
  /// The axes span the curves.
  Chart(double width, double height, std::span<const Curve> curves, bool from_zero = false) : plot_(width, height) {
    double least = from_zero ? 0 : HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Curve& curve : curves) {
      first_ = std::min(first_, curve.first);
      last_ = std::max(last_, curve.first + curve.values.size() - 1);
      for (const double value : curve.values)
        std::tie(least, most) = std::pair(std::fmin(least, value), std::fmax(most, value));
    }
    ticks_ = most >= least ? Ticks(least, most, 1e-6 * (1 + std::abs(most)), 6) : Ticks(0, 1, 1, 6);
    for (int tick = 0; tick <= ticks_.count; ++tick)
      plot_.y_tick(static_cast<double>(tick) / ticks_.count, ticks_.label(tick));
  }

  void label_steps(std::size_t most, const std::function<std::string(std::size_t)>& text) {
    const std::size_t spacing = (last_ - first_) / most + 1;
    for (std::size_t step = first_ + spacing / 2; step + spacing / 3 <= last_; step += spacing) {
      plot_.x_tick(at(step, 0).x, text(step));
    }
  }

  void band(const Curve& lower, const Curve& upper) {
    std::vector<Plot::Point> outline = points(lower);
    std::ranges::reverse_copy(points(upper), std::back_inserter(outline));
    plot_.line(outline, "interval");
  }

  /// A wide gap breaks the line.
  void draw(const Curve& curve) {
    const std::size_t bridged = std::max<std::size_t>(2, (last_ - first_) / 40);
    for (std::size_t begin = 0, gap = 0, end = 1; end <= curve.values.size(); ++end) {
      gap = std::isnan(curve.values[end - 1]) ? gap + 1 : 0;
      if (gap != bridged + 1 && end < curve.values.size()) continue;
      plot_.line(points({curve.first + begin, curve.values.subspan(begin, end - begin)}), curve.style);
      begin = end;
    }
  }

  const Plot& plot() const { return plot_; }

 private:
  Plot::Point at(std::size_t step, double value) const {
    return {static_cast<double>(step - first_) / static_cast<double>(std::max<std::size_t>(last_ - first_, 1)),
            ticks_.share(value)};
  }

  /// A lone point is drawn as a short dash.
  std::vector<Plot::Point> points(const Curve& curve) const {
    std::vector<Plot::Point> found;
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      if (!std::isnan(curve.values[i])) found.push_back(at(curve.first + i, curve.values[i]));
    }
    if (found.size() == 1) found = {{found[0].x - 0.008, found[0].y}, {found[0].x + 0.008, found[0].y}};
    return found;
  }

  Plot plot_;
  std::size_t first_ = SIZE_MAX;
  std::size_t last_ = 0;
  Ticks ticks_{0, 1, 1, 6};
};

Curve readings_from(const ForecastResult& found, std::size_t target, std::size_t first) {
  return {first, std::span(found.timeline.values[target]).subspan(first), "actual"};
}

Html over_time(Chart& chart, const ForecastResult& found, std::size_t target, std::size_t labels,
               std::string_view title) {
  chart.label_steps(labels,
                    [&](std::size_t step) { return time_text(found.timeline.time_of(step), found.forecast.clock); });
  const ColumnSpec& column = found.model.spec(target);
  return chart.plot().svg(title, found.forecast.clock ? shortened(found.model.schema.time->name, 60) : "Row",
                          shortened(column.unit.empty() ? column.name : column.unit, 30));
}

Html forecast_chart(const ForecastResult& found, std::size_t target) {
  const ForecastShape& outlook = found.model.outlook;
  const TargetForecast& course = found.forecast.targets[target];
  const std::size_t end = found.timeline.steps();
  const std::size_t past =
      std::max({3 * outlook.horizon, std::min(2 * outlook.periods[target], 8 * outlook.horizon), std::size_t{24}});
  const std::array<Curve, 4> curves{readings_from(found, target, end - std::min({past, end, kMostPast})),
                                    {end, course.forecast, "curve"},
                                    {end, course.lower},
                                    {end, course.upper}};
  Chart chart(1040, 280, curves);
  chart.band(curves[2], curves[3]);
  chart.draw(curves[0]);
  chart.draw(curves[1]);
  return over_time(chart, found, target, 6, "The forecast");
}

Html backtest_chart(const ForecastResult& found, std::size_t target) {
  const std::size_t horizon = found.model.outlook.horizon;
  const std::size_t spacing = found.origins.back() - found.origins[found.origins.size() - 2];
  const std::size_t shown =
      std::clamp<std::size_t>(kMostPast / std::max(horizon, spacing), 1, horizon < 6 ? 24 : kShownTrials);
  std::vector<Curve> curves;
  for (std::size_t i = found.origins.size(); i-- > 0 && curves.size() < shown;) {
    if (!curves.empty() && found.origins[i] + horizon > curves.back().first) continue;
    curves.push_back({found.origins[i], std::span(found.checks[target].trial).subspan(i * horizon, horizon), "curve"});
  }
  curves.insert(curves.begin(), readings_from(found, target, curves.back().first));
  Chart chart(640, 260, curves);
  for (const Curve& curve : curves) chart.draw(curve);
  return over_time(chart, found, target, 3, "Past forecasts");
}

Html error_chart(const ForecastCheck& check) {
  const std::array<Curve, 2> curves{{{1, check.naive.by_step, "guess"}, {1, check.blend.by_step, "curve"}}};
  Chart chart(400, 260, curves, true);
  for (const Curve& curve : curves) chart.draw(curve);
  chart.label_steps(8, [](std::size_t step) { return std::to_string(step); });
  return chart.plot().svg("Error by step", "Steps ahead", "Mean error");
}

std::string naive_words(std::size_t period) {
  return period == 0 ? "repeats the last reading" : "repeats the last " + counted(period, "step");
}

Html target_part(const ForecastResult& found, std::size_t target) {
  const ForecastCheck& check = found.checks[target];
  std::vector<std::string> weights;
  for (std::size_t m = 0; m < check.member_errors.size(); ++m) {
    const ForecastMember& member = found.model.members[m];
    weights.push_back(fmt::format("{} {:.0f}% (error {})", member.plan.detector.method, 100 * member.weights[target],
                                  figure(check.member_errors[m], check.blend.mean / 10)));
  }
  return html(
      R"(<div class="wide">{}</div>{}<div class="beside"><div><h3>The latest backtests</h3>{}</div><div><h3>Error by step</h3>{}</div></div>{})",
      forecast_chart(found, target),
      note(html("Grey is what was read, and blue the forecast with its {} interval. It blends {}.",
                percent(kIntervalShare), joined(weights, ", "))),
      backtest_chart(found, target), error_chart(check),
      note(html("Each blue stretch is a forecast from its left end. The dashed error is that of the naive "
                "forecast, which {}.",
                naive_words(found.model.outlook.periods[target]))));
}

Html backtest_table(const ForecastResult& found) {
  const std::size_t listed = std::min(found.checks.size(), kListedTargets);
  Html rows;
  for (std::size_t target = 0; target < listed; ++target) {
    const ForecastCheck& check = found.checks[target];
    const ColumnSpec& column = found.model.spec(target);
    const std::size_t period = found.model.outlook.periods[target];
    rows += html("<tr><td>{}</td>", shortened(column.name));
    for (const Errors* errors : {&check.blend, &check.naive, &check.last_reading}) {
      rows +=
          html(R"(<td class="number">{}</td>)", with_unit(figure(errors->mean, check.blend.mean / 10), column.unit));
    }
    rows +=
        html(R"(<td class="number">{}</td><td class="number">{}</td></tr>)",
             period > 0 ? counted(period, "step") : "none", std::isnan(check.coverage) ? "–" : percent(check.coverage));
  }
  return html(
      "{}{}{}",
      note(html("The plans were fitted on the rows before {}, and then forecast from {} after it. These are "
                "their mean errors. The intervals were set on the first half of those and tried on the second.",
                time_text(found.timeline.time_of(found.origins.front()), found.forecast.clock),
                counted(found.origins.size(), "moment"))),
      table({"Column", "#Forecast", "#Seasonal naive", "#Last reading", "#Period", "#Inside the interval"}, rows),
      omitted(listed, found.checks.size(), "column", "run.json"));
}

}  // namespace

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

Html verdict_section(const RunResult& result, const ForecastResult& found) {
  const double ratio = error_over_naive(found);
  std::vector<double> coverages(found.checks.size());
  std::ranges::transform(found.checks, coverages.begin(), &ForecastCheck::coverage);
  const double coverage = moments(readings(coverages)).mean;
  Signal signal{"good", "The forecast beats the naive one"};
  if (coverage < kIntervalShare - 0.15)
    signal = {"fair", "The forecast beats the naive one, but its intervals were too narrow"};
  if (!(ratio <= 0.98)) signal = {"fair", "The forecast is no better than the naive one"};
  if (!found.forecast.doubts.empty()) signal = {"fair", "The forecast is less sure than its interval says"};
  const std::size_t targets = found.checks.size();
  return verdict_frame(
      result, signal,
      html("{}{}{}{}", tile(grouped(found.model.outlook.horizon), "steps ahead"),
           tile(grouped(targets), targets == 1 ? "column forecast" : "columns forecast"),
           std::isnan(ratio) ? Html() : tile(fmt::format("{:.0f}%", 100 * ratio), "of the naive forecast's error"),
           std::isnan(coverage) ? Html()
                                : tile(percent(coverage), "inside the " + percent(kIntervalShare) + " interval")));
}

Html forecast_sections(const ForecastResult& found) {
  const std::size_t shown = std::min(found.checks.size(), kShownForecasts);
  Html sections;
  for (std::size_t target = 0; target < shown; ++target) {
    Html body = target_part(found, target);
    if (target + 1 == shown) body += omitted(shown, found.checks.size(), "column", "forecast.csv");
    sections += section(target == 0 ? "forecast" : fmt::format("forecast-{}", target + 1),
                        shortened(found.model.spec(target).name), body);
  }
  return sections += section("backtest", "The backtest", backtest_table(found));
}

}  // namespace andon::report
