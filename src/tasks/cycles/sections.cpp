#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "report/item_sections.hpp"
#include "report/words.hpp"
#include "tasks/cycles/task.hpp"

namespace andon::report {
namespace {

using Points = std::vector<Plot::Point>;

/// Gives the sensor that lies farthest outside the band, for its width.
std::size_t farthest_sensor(const GoodCycles& good, const Curves& curves) {
  std::pair<double, std::size_t> farthest(-1, 0);
  for (std::size_t c = 0; c < good.low.rows(); ++c) {
    const std::vector<float> values = good.drawn(curves, c);
    double outside = 0;
    double width = 1e-30;
    for (std::size_t k = 0; k < values.size(); ++k) {
      outside += std::fmax(std::fmax(values[k] - good.high(c, k), good.low(c, k) - values[k]), 0);
      width += good.high(c, k) - good.low(c, k);
    }
    farthest = std::max(farthest, std::pair(outside / width, c));
  }
  return farthest.second;
}

Html cycle_chart(const CycleModel& model, const JudgedCycle& shown) {
  const GoodCycles& good = model.good;
  const Alignment& alignment = model.alignment;
  const bool has_sensor = shown.feature && shown.feature->channel < alignment.sensors.size();
  const std::size_t sensor = has_sensor ? shown.feature->channel : farthest_sensor(good, shown.curves);
  const std::vector<float> values = good.drawn(shown.curves, sensor);
  float low = std::ranges::min(good.low.row(sensor));
  float high = std::ranges::max(good.high.row(sensor));
  for (const float value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }

  Plot plot(960, 260);
  const auto height = y_axis(plot, low, high);
  const auto count = static_cast<double>(values.size());
  const auto across = [&](std::size_t phase, double share) {
    const auto before = std::span(good.points).first(phase);
    return (std::accumulate(before.begin(), before.end(), 0.0) + share * static_cast<double>(good.points[phase])) /
           count;
  };
  if (shown.feature && !shown.item.cause.empty())
    plot.column(across(shown.feature->phase, shown.feature->from), across(shown.feature->phase, shown.feature->to), 1,
                "blamed", shown.item.detail);
  for (std::size_t p = 0; p < alignment.steps.size(); ++p) {
    constexpr double kLetterWidth = 0.008;
    const std::string name = step_name(model.schema.columns[alignment.step_column.value()], alignment.steps[p]);
    plot.x_tick(across(p, 0), "");
    if (kLetterWidth * static_cast<double>(name.size()) < across(p, 1) - across(p, 0))
      plot.x_label(across(p, 0.5), name);
  }
  if (alignment.steps.empty()) x_axis(plot, 100);

  const auto points_of = [&](std::span<const float> curve) {
    Points points;
    for (std::size_t k = 0; k < curve.size(); ++k) {
      if (!std::isnan(curve[k])) points.push_back({(static_cast<double>(k) + 0.5) / count, height(curve[k])});
    }
    return points;
  };
  plot.band(points_of(good.low.row(sensor)), points_of(good.high.row(sensor)), "good");
  plot.line(points_of(values), "measured");
  const ColumnSpec& column = model.schema.columns[alignment.sensors[sensor].column];
  const std::string title = shortened(column.name, 40) + (column.unit.empty() ? "" : ", " + shortened(column.unit, 20));
  const bool alarms = !shown.item.cause.empty();
  return html(R"(<h3>Cycle {}</h3><p>{}</p><div class="legend">{}{}{}</div>{})", shortened(shown.item.id),
              alarms ? capitalised(shown.item.detail) + '.' : "It has the highest score, and does not alarm.",
              legend_key("measured", "This cycle"), legend_key("interval", "Good cycles"),
              alarms && shown.feature ? legend_key("blamed", "Where it differs most") : Html(),
              plot.svg("The cycle over the band of good ones",
                       alignment.steps.empty() ? "Share of the cycle, %" : "Steps, each at its usual length", title));
}

}  // namespace

Html cycles_section(const CycleModel& model, std::span<const JudgedCycle> shown) {
  Html charts;
  for (const JudgedCycle& cycle : shown) charts += cycle_chart(model, cycle);
  return section("cycles", shown.size() == 1 ? "The worst cycle" : "The worst cycle of each cause", charts);
}

}  // namespace andon::report
