// The report's cases, each with its evidence, and what Andon took the machine to be.
#include <algorithm>
#include <cmath>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/detect/case_traces.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/task.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedCases = 50;
constexpr std::size_t kListedSensors = 100;
constexpr double kChartWidth = 1040;
constexpr int kTimeTicks = 5;

using Reading = std::function<double(const TracePoint&)>;

/// One panel of a case's chart. Its points lie evenly in the order of the rows, so a pause in the file takes no room.
class CasePanel {
 public:
  CasePanel(const CaseTrace& trace, const Case& record, double height, std::initializer_list<Reading> shown)
      : points_(trace.points), plot_(kChartWidth, height), ticks_(ticks_for(shown, height > 150 ? 7 : 4)) {
    for (int tick = 0; tick <= ticks_.count; ++tick)
      plot_.y_tick(static_cast<double>(tick) / ticks_.count, ticks_.label(tick));
    for (std::size_t begin = 0, end = 1; begin < points_.size(); begin = end++) {
      if (!rests(begin)) continue;
      while (end < points_.size() && rests(end)) ++end;
      plot_.column(across(begin), across(end), 1, "stopped", "The machine stands still");
    }
    const auto opened = std::ranges::upper_bound(points_, record.opened.position, {},
                                                 [](const TracePoint& point) { return point.start.position; });
    opened_ = across(std::max<std::ptrdiff_t>(opened - points_.begin() - 1, 0));
    plot_.line(std::array<Plot::Point, 2>{{{opened_, 0}, {opened_, 1}}}, "threshold");
  }

  void line(const Reading& reading, std::string_view style) {
    for (const std::span<const TracePoint> part : parts(reading)) plot_.line(course(part, reading), style);
  }
  void band(const Reading& low, const Reading& high) {
    for (const std::span<const TracePoint> part : parts(low))
      plot_.band(course(part, low), course(part, high), "interval");
  }
  void label_opening() { plot_.label({opened_, 1}, "case opened"); }

  /// Only the last panel names the times.
  Html figure(const std::string& title, const Html& legend, const Schema* with_times) {
    for (int tick = 0; tick < kTimeTicks; ++tick) {
      const std::size_t place = (2 * tick + 1) * points_.size() / (2 * kTimeTicks);
      plot_.x_tick(across(place), with_times != nullptr ? when(points_[place].start, *with_times) : "");
    }
    return html(R"(<figure class="panel"><figcaption><b>{}</b><div class="legend">{}</div></figcaption>{}</figure>)",
                title, legend, plot_.svg(title, "", ""));
  }

 private:
  bool rests(std::size_t place) const { return 2 * points_[place].resting > points_[place].rows; }
  double across(std::size_t place) const {
    return static_cast<double>(place) / std::max<double>(1, points_.size() - 1);
  }

  Ticks ticks_for(std::initializer_list<Reading> shown, int most) const {
    double low = NAN;
    double high = NAN;
    for (const Reading& reading : shown) {
      for (const TracePoint& point : points_) {
        low = std::fmin(low, reading(point));
        high = std::fmax(high, reading(point));
      }
    }
    return std::isfinite(high - low) ? Ticks(low, high, std::max(1e-6 * std::abs(high), 1e-9), most)
                                     : Ticks(0, 1, 1, most);
  }

  /// The stretches without a gap.
  std::vector<std::span<const TracePoint>> parts(const Reading& reading) const {
    std::vector<std::span<const TracePoint>> all;
    for (std::size_t begin = 0, end = 1; begin < points_.size(); begin = end++) {
      if (std::isnan(reading(points_[begin]))) continue;
      while (end < points_.size() && !std::isnan(reading(points_[end]))) ++end;
      all.push_back(points_.subspan(begin, end - begin));
    }
    return all;
  }

  std::vector<Plot::Point> course(std::span<const TracePoint> part, const Reading& reading) const {
    std::vector<Plot::Point> course;
    for (const TracePoint& point : part)
      course.push_back({across(&point - points_.data()), ticks_.share(reading(point))});
    return course;
  }

  std::span<const TracePoint> points_;
  Plot plot_;
  Ticks ticks_;
  double opened_ = 0;
};

std::string title_of(const ColumnSpec& column, std::string_view addition = "") {
  return shortened(column.name) + std::string(addition) +
         (column.unit.empty() ? "" : ", " + shortened(column.unit, 20));
}

Html case_chart(const Case& record, const CaseTrace& trace, std::span<const std::size_t> context,
                const Schema& schema) {
  const ColumnSpec& column = schema.columns[record.sensors.front()];
  const Reading actual = [](const TracePoint& p) { return p.actual.count > 0 ? p.actual() : p.resting_actual(); };
  const Reading expected = [](const TracePoint& p) { return p.expected(); };
  const Reading low = [](const TracePoint& p) { return p.expected() - p.band(); };
  const Reading high = [](const TracePoint& p) { return p.expected() + p.band(); };
  const bool has_expected = std::ranges::any_of(trace.points, [](const TracePoint& p) { return p.expected.count > 0; });
  std::vector<std::size_t> places;  // among the context, less the leading column itself
  for (std::size_t k = 0; k < context.size(); ++k) {
    if (context[k] != record.sensors.front()) places.push_back(k);
  }
  const bool shows_gap =
      has_expected && !context.empty() && record.kind == CaseKind::fault && record.symptom != Symptom::runaway;

  CasePanel main(trace, record, 260, {actual, low, high});
  main.band(low, high);
  main.line(expected, "expected");
  main.line(actual, "measured");
  main.label_opening();
  Html legend = legend_key("measured", "actual");
  if (has_expected) legend += html("{}{}", legend_key("expected", "expected"), legend_key("interval", "healthy band"));
  if (std::ranges::any_of(trace.points, [](const TracePoint& p) { return 2 * p.resting > p.rows; }))
    legend += legend_key("stopped", "stopped");
  Html chart = main.figure(title_of(column), legend, places.empty() && !shows_gap ? &schema : nullptr);
  if (shows_gap) {
    const Reading gap = [](const TracePoint& p) { return p.actual() - p.expected(); };
    const Reading under = [](const TracePoint& p) { return -p.band(); };
    const Reading over = [](const TracePoint& p) { return p.band(); };
    CasePanel panel(trace, record, 160, {gap, [](const TracePoint&) { return 0.0; }});
    panel.band(under, over);
    panel.line(gap, "measured");
    chart += panel.figure(title_of(column, " less its expected value"), {}, places.empty() ? &schema : nullptr);
  }
  for (const std::size_t k : places) {
    const Reading reading = [k](const TracePoint& p) { return p.context[k](); };
    CasePanel panel(trace, record, 110, {reading});
    panel.line(reading, "actual");
    chart += panel.figure(title_of(schema.columns[context[k]]), "context", k == places.back() ? &schema : nullptr);
  }
  if (trace.rows_in_point > 1)
    chart += note(html("Each point is the mean of {}.", counted(static_cast<std::size_t>(trace.rows_in_point), "row")));
  return chart;
}

std::string case_timing(const Case& record, const Schema& schema) {
  std::string text = "Opened at " + when(record.opened, schema);
  if (record.onset.position < record.opened.position) text += ", and began at about " + when(record.onset, schema);
  text += record.is_closed ? ". It was last seen at " + when(record.last_seen, schema) + ", and is closed."
                           : ". It is still open, and was last seen at " + when(record.last_seen, schema) + '.';
  std::vector<std::string> others;
  for (const std::size_t column : std::span(record.sensors).subspan(1))
    others.push_back(shortened(schema.columns[column].name));
  return others.empty() ? text : text + " When it opened, it also showed in " + joined(others, " and ") + '.';
}

Html case_card(const Case& record, const CaseTraces& traces, const DetectorModel& model, const Schema& schema) {
  const std::string kind(name_of(record.kind));
  const Html mark = record.calls_out()
                        ? badge(record.is_finding() ? "poor" : "fair", kind + ", " + std::string(record.severity()))
                        : badge("plain", kind + " notice");
  Html card = html(R"(<h3><span class="rank">{}</span>{} {}</h3>{})", std::to_string(record.number), mark,
                   case_sentence(record, model), note(case_timing(record, schema)));
  const CaseTrace* trace = traces.find(record);
  if (trace != nullptr && schema.columns[record.sensors.front()].type != ColumnType::category) {
    const Html chart = case_chart(record, *trace, traces.context(), schema);
    card += record.calls_out() ? chart : html("<details><summary>Chart</summary>{}</details>", chart);
  }
  return html("<article class=\"case\">{}</article>\n", card);
}

Html role_row(std::string_view role, const std::string& value, bool is_given, std::string_view flag,
              std::string_view meaning) {
  return html(
      "<tr><td>{}</td><td><b>{}</b></td><td>{}</td><td>{}</td></tr>\n", role, value.empty() ? "none" : value,
      is_given ? html("given with <code>{}</code>", flag) : html("inferred; change it with <code>{}</code>", flag),
      meaning);
}

Html roles_table(const Baseline& baseline, const Schema& schema) {
  const Roles& roles = baseline.roles;
  std::vector<std::string> context;
  context.reserve(roles.context.size());
  for (const ContextColumn& input : roles.context) context.push_back(shortened(schema.columns[input.column].name));
  Html rows = role_row("Context", joined(context, ", "), roles.context_given, "--context",
                       "It drives the machine, and is no fault itself.");
  rows += role_row("Running", conditions_text(roles.running, schema), roles.running_given, "--running",
                   roles.running.empty() ? "The machine is taken to run in every row."
                                         : "Other rows are stops. The healthy rows have " +
                                               counted(baseline.stops.count(), "stop") + '.');
  rows += role_row("Mode", roles.mode ? shortened(schema.columns[*roles.mode].name) : "", roles.mode_given, "--mode",
                   "Each of its values has its own normal.");
  return table({"Role", "Columns", "From", "Meaning"}, rows);
}

Html sensitivity_table(const ExpectedValues& values, const Schema& schema) {
  Html rows;
  const std::size_t listed = std::min(values.sensors.size(), kListedSensors);
  for (std::size_t j = 0; j < listed; ++j) {
    const ColumnSpec& column = schema.columns[values.sensors[j].column];
    rows += html("<tr><td>{}</td><td class=\"number\">{}</td><td class=\"number\">{}</td></tr>\n",
                 shortened(column.name), difference_text(values.unit_of(j) * values.limits.row_deviation(j), column),
                 difference_text(values.smallest_shift(j), column));
  }
  return html(
      "{}{}",
      table({"Sensor", "#Usual error of its expected value", "#Smallest lasting change that opens a case"}, rows),
      omitted(listed, values.sensors.size(), "sensor", "run.json"));
}

}  // namespace

Html cases_section(std::span<const Case> cases, const CaseTraces& traces, const DetectorModel& model,
                   const Schema& schema) {
  const std::vector<const Case*> ranked = by_urgency(cases);
  const std::size_t listed = std::min(ranked.size(), kListedCases);
  Html body = note(cases.empty() ? "There are no cases."
                                 : "A case is one thing that a person should look into. The most urgent come first, "
                                   "and a notice calls no one out.");
  for (const Case* record : std::span(ranked).first(listed)) body += case_card(*record, traces, model, schema);
  return section("cases", "Cases", html("{}{}", body, omitted(listed, cases.size(), "case", "cases.csv")));
}

Html machine_section(const DetectorModel& model) {
  const Baseline& baseline = *model.baseline;
  Html body = roles_table(baseline, model.schema);
  const double years = static_cast<double>(baseline.learnt_rows) / baseline.rows_a_year;
  const bool has_days = model.schema.time && model.schema.time->clock != Clock::elapsed;
  body += html(
      "<p>Expect up to <b>{} false cases a year</b>, which is the budget that <code>--false-cases</code> sets. {}</p>",
      figure(baseline.false_cases),
      !has_days   ? "The rows have no dates, so each counts as an hour."
      : years < 1 ? "The healthy rows cover " +
                        duration(static_cast<double>(baseline.learnt_rows) * model.encoder.time_step()) +
                        " of running, so that is an extrapolation, and another season may give more."
                  : "");
  if (baseline.values && baseline.values->machines > 1)
    body += html("<p>The expected values were learnt from {} of the fleet, with this machine's own offsets.</p>",
                 counted(baseline.values->machines, "machine"));
  if (baseline.values) body += sensitivity_table(*baseline.values, model.schema);
  return section("machine", "The machine, and what would show", body);
}

}  // namespace andon::report
