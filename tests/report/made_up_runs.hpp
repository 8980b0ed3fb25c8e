// Run results whose every figure is known, made without fitting anything.
#pragma once

#include <cmath>
#include <string>

#include "baseline/baseline.hpp"
#include "tasks/detect/task.hpp"

namespace andon::testing {

inline constexpr double kMorning = 1'710'309'600;  // 2024-03-13 06:00:00
inline constexpr std::size_t kHealthyRows = 400;
inline constexpr std::size_t kFlow = 0;
inline constexpr std::size_t kPressure = 1;
inline constexpr std::size_t kMode = 2;
inline constexpr std::size_t kStrokes = 3;

/// One row a second, from data row `first` + 1.
inline Table pump_rows(std::size_t first, std::size_t count) {
  Table table;
  table.schema.columns = {{.name = "Flow", .unit = "l/min"},
                          {.name = "Pressure"},
                          {.name = "Mode", .type = ColumnType::category, .levels = {"auto", "manual"}},
                          {.name = "Strokes", .type = ColumnType::counter}};
  table.schema.time = TimeSpec{.name = "Time"};
  table.values.resize(4);
  for (std::size_t row = first; row < first + count; ++row) {
    const auto second = static_cast<double>(row);
    table.row_numbers.push_back(row + 1);
    table.times.push_back(kMorning + second);
    table.values[kFlow].push_back(32 + 0.9 * std::sin(1.7 * second));
    table.values[kPressure].push_back(4 + 0.4 * std::sin(0.05 * second));
    table.values[kMode].push_back(0);
    table.values[kStrokes].push_back(2 * second);
  }
  return table;
}

/// It has no plans.
inline std::shared_ptr<const DetectorModel> empty_model(const Table& healthy, Kind kind) {
  return std::make_shared<const DetectorModel>(
      DetectorModel{.kind = kind,
                    .schema = healthy.schema,
                    .encoder = Encoder(healthy, kind, 1, {}),
                    .baseline = std::make_shared<const Baseline>(Baseline::bare(healthy.schema, 1))});
}

/// One for each event beyond chance, as large as its peak times its alarms.
inline std::vector<Case> cases_of(const RunResult& result) {
  std::vector<Case> cases;
  for (const Event& event : result.events) {
    if (!event.beyond_chance) continue;
    cases.push_back({cases.size() + 1,
                     CaseKind::fault,
                     Symptom::irregular,
                     event.start,
                     event.start,
                     event.end,
                     event.ending == EventEnding::recovered,
                     {event.leading[0].column},
                     {},
                     event.peak_score * static_cast<double>(event.alarms)});
  }
  return cases;
}

inline RunResult quiet_series(std::size_t rows = 1000) {
  RunResult result{.task = "Find valve faults", .false_alarm_rate = 0.01, .of_task = detection_result({})};
  result.sources = {{.name = "logs/pump.csv", .format = "CSV", .sha256 = "c0ffee", .rows = kHealthyRows + rows}};
  result.profile = {.kind = Kind::series, .task_type = "one_class", .rows = kHealthyRows, .time_step = 1};
  result.profile.columns = {
      {.name = "Flow", .unit = "l/min", .mean = 32, .deviation = 0.6, .band_low = 31, .band_high = 33},
      {.name = "Pressure", .mean = 4, .deviation = 0.3, .band_low = 3.5, .band_high = 4.5},
      {.name = "Mode", .type = ColumnType::category, .distinct = 1},
      {.name = "Strokes", .type = ColumnType::counter, .mean = 2, .band_low = 2, .band_high = 2}};
  result.healthy = pump_rows(0, kHealthyRows);
  result.model = empty_model(result.healthy, Kind::series);
  result.scored = pump_rows(kHealthyRows, rows);
  result.scores = {std::vector<float>(rows, 0.4F), std::vector<std::uint8_t>(rows), std::vector<std::uint32_t>(rows)};
  result.verdict = {.rows = rows, .expected_alarms = 0.01 * static_cast<double>(rows)};
  return result;
}

/// Scored rows [begin, end) alarm, and `column` is blamed. Its readings are left as they are.
inline void add_event(RunResult& result, std::size_t begin, std::size_t end, std::size_t column,
                      bool beyond_chance = true) {
  const auto moment = [&](std::size_t row) {
    return Moment{row, result.scored.row_numbers[row], result.scored.times.empty() ? NAN : result.scored.times[row]};
  };
  const float score = beyond_chance ? 50 : 2.5F;
  for (std::size_t row = begin; row < end; ++row) {
    result.scores.score[row] = score;
    result.scores.alarm[row] = 1;
  }
  result.events.push_back({moment(begin),
                           moment(end - 1),
                           moment(begin),
                           score,
                           end - begin,
                           {{column, 0.8}},
                           beyond_chance,
                           end == result.scores.size() ? EventEnding::open : EventEnding::recovered});
  result.verdict.alarms += end - begin;
  result.verdict.found |= beyond_chance;
  result.verdict.strong_events += beyond_chance ? 1 : 0;
  result.verdict.leading = {{column, 0.8}};
  // Each call makes all cases afresh, so a run with very many events has only those of the first hundred.
  if (beyond_chance && result.events.size() <= 100) result.of_task = detection_result({.cases = cases_of(result)});
}

inline void set_readings(RunResult& result, std::size_t begin, std::size_t end, std::size_t column, double value) {
  for (std::size_t row = begin; row < end; ++row) result.scored.values[column][row] = value;
}

inline RunResult blocked_pump(std::size_t rows = 1000) {
  RunResult result = quiet_series(rows);
  add_event(result, 200, 501, kFlow);
  set_readings(result, 200, 501, kFlow, 28.5);
  return result;
}

inline RunResult table_with_a_bad_row() {
  RunResult result = quiet_series();
  result.profile.kind = Kind::table;
  add_event(result, 10, 50, kFlow);
  result.events.clear();
  result.model = empty_model(result.healthy, Kind::table);
  result.of_task = detection_result({});
  result.top_rows = {{.position = 10,
                      .deviations = {{.blame = {kFlow, 0.7}, .actual = 40, .expected = 32, .low = 31.5, .high = 32.5},
                                     {.blame = {kMode, 0.3}, .actual = 1, .expected = 0}}}};
  return result;
}

}  // namespace andon::testing
