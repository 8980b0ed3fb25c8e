#include "line/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/run_json.hpp"
#include "report/words.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {

ReplayedCases replay_cases(const DetectorModel& model, const Table& table, const Context& ctx) {
  if (model.kind != Kind::series) return {};
  DetectionSession session(model);
  session.judge(table, 0, table.rows(), ctx, {});
  const CaseTracker& tracker = *session.findings().cases();
  ReplayedCases replayed{session.findings().take_cases(), tracker.drifts()};
  std::ranges::copy_if(tracker.open_cases(), std::back_inserter(replayed.cases),
                       [](const Case& record) { return !record.is_silenced; });
  std::ranges::sort(replayed.cases, {}, &Case::number);
  return replayed;
}

bool is_raised(const StoredCase& stored, const KeptRows& history, std::span<const Case> cases) {
  const std::pair<std::size_t, std::size_t> rows = history.span_of(stored.earliest(), stored.last);
  return std::ranges::any_of(cases, [&](const Case& record) {
    const auto is_its_sensor = [&](std::size_t column) {
      return std::ranges::count(stored.extent.sensors, history.table.schema.columns[column].name,
                                &CaseExtent::Sensor::name) > 0;
    };
    const bool is_same =
        std::ranges::any_of(record.sensors, is_its_sensor) || std::ranges::any_of(record.joined, is_its_sensor);
    // A fit on a new normal finds all earlier rows off, and may put a past fault down to another sensor.
    const bool stands_for_it = !stored.may_go_on() || (is_same && !(stored.is_ongoing && record.is_closed));
    return record.calls_out() && stands_for_it && record.onset.position < rows.second &&
           record.last_seen.position >= rows.first;
  });
}

const DetectorModel& series_detector(const Model& model) {
  const DetectorModel* detector = fitted_in<DetectionModel>(model);
  if (detector != nullptr && detector->kind == Kind::series) return *detector;
  throw Error(ErrorCode::bad_usage, "Only the detector of a series raises cases",
              "`andon score` shows what this model finds");
}

Json replay_json(const Model& model, const Table& table, const Context& ctx) {
  constexpr double kMonthSeconds = 86400 * 365.25 / 12;
  const DetectorModel& detector = series_detector(model);
  const std::vector<Case> cases = replay_cases(detector, table, ctx).cases;
  const auto calls = static_cast<std::size_t>(std::ranges::count_if(cases, &Case::calls_out));
  const bool has_dates = !table.times.empty() && table.schema.time->clock == Clock::calendar;
  const double months = has_dates ? (table.times.back() - table.times.front()) / kMonthSeconds : 0;
  const double rate = months >= 1 ? static_cast<double>(calls) / months : NAN;
  Json json{
      {"text", fmt::format("On {}, a watch would have raised {}{} and {}.", counted(table.rows(), "row"),
                           counted(calls, "call-out"), std::isnan(rate) ? "" : fmt::format(" ({:.1f} a month)", rate),
                           counted(cases.size() - calls, "notice"))},
      {"rows", table.rows()},
      {"calls", calls},
      {"calls_a_month", rate},
      {"machine", model.settings()["machine"]},
      {"cases", Json::array()}};
  const OutputTable lines = cases_table(cases, detector, table.schema);
  for (std::size_t i = 0; i < lines.size; ++i) json["cases"].push_back(line_json(lines, i));
  return json;
}

}  // namespace andon::line
