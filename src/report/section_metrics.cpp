#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

std::string decimal(const std::optional<double>& value) { return value ? fmt::format("{:.3f}", *value) : "–"; }

Html curve(std::string_view title, std::span<const Plot::Point> points, std::array<Plot::Point, 2> guessing,
           std::optional<double> x, std::optional<double> y, std::string_view x_title, std::string_view y_title) {
  Plot plot(480, 320);
  for (const double tick : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    plot.x_tick(tick, percent(tick));
    plot.y_tick(tick, percent(tick));
  }
  plot.line(guessing, "guess");
  plot.line(points, "curve");
  if (x && y) plot.dot({*x, *y});
  return html("<div><h3>{}</h3>{}</div>", title, plot.svg(title, x_title, y_title));
}

}  // namespace

Html metric_curves(const Metrics& metrics, const std::string& item) {
  const std::string items = item + 's';
  if (metrics.curve.empty() || metrics.healthy == 0 || metrics.faulty == 0) return {};
  std::vector<Plot::Point> roc{{0, 0}};
  std::vector<Plot::Point> precision;
  for (const CurvePoint& point : metrics.curve) {
    roc.push_back({point.false_alarm_rate, point.recall});
    if (point.recall > 0) precision.push_back({point.recall, point.precision});
  }
  if (!precision.empty()) precision.insert(precision.begin(), {0, precision.front().y});
  const double prevalence = static_cast<double>(metrics.faulty) / static_cast<double>(metrics.faulty + metrics.healthy);
  return html(
      R"(<div class="pair">{}{}</div>{})",
      curve("ROC curve, area " + decimal(metrics.auroc), roc, {{{0, 0}, {1, 1}}}, metrics.false_alarm_rate,
            metrics.recall, "Healthy " + items + " that alarm", "Faulty " + items + " caught"),
      curve("Precision-recall, average " + decimal(metrics.auprc), precision, {{{0, prevalence}, {1, prevalence}}},
            metrics.recall, metrics.precision, "Faulty " + items + " caught", "Alarms that are right"),
      note("The dot is the threshold in use, and the dashed line is what guessing would give."));
}

Html metric_tiles(const Metrics& metrics, const std::string& item) {
  Html tiles;
  if (metrics.recall) tiles += tile(percent(*metrics.recall), "of faulty " + item + "s caught");
  if (metrics.false_alarm_rate) tiles += tile(percent(*metrics.false_alarm_rate), "of healthy " + item + "s alarmed");
  if (metrics.precision) tiles += tile(percent(*metrics.precision), "of alarms were right");
  if (metrics.f1) tiles += tile(decimal(metrics.f1), "F1; always alarming gives " + decimal(metrics.f1_always_alarm));
  return tiles;
}

Html metrics_section(const RunResult& result, const Html& more_tiles, std::string_view title, std::string remark) {
  const Metrics& metrics = *result.metrics;
  const std::string item(item_of(result.profile.kind));
  if (remark.empty())
    remark = "They played no part in planning, fitting or the threshold, and each " + item + " counts by itself.";
  const Html counts = note(html("The labels mark {} and {}. {}", counted(metrics.faulty, "faulty " + item),
                                counted(metrics.healthy, "healthy " + item), remark));
  return section("labels", title,
                 html(R"({}<div class="tiles">{}{}</div>{})", counts, metric_tiles(metrics, item), more_tiles,
                      metric_curves(metrics, item)));
}

}  // namespace andon::report
