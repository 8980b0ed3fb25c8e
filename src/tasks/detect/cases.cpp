#include "tasks/detect/cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

using namespace report;

constexpr double kDaySeconds = 86400;
constexpr std::size_t kCaseSensors = 3;

bool has_seconds(const Schema& schema) { return schema.time && schema.time->clock != Clock::elapsed; }

std::string reading_text(double reading, double scale, const ColumnSpec& column) {
  return column.type == ColumnType::category ? level(column, reading)
                                             : with_unit(figure(reading, scale), unit_of(column));
}

/// A span of time in which a trend or a forecast is told, with its length in the time column's unit.
struct Period {
  std::string one;  // "a day"
  std::string many;
  double length = 1;
};

/// It is the longest that is at most `span`.
Period period_within(double span, const Schema& schema) {
  if (!schema.time) return {"a row", "rows"};
  if (!has_seconds(schema))
    return {"per " + shortened(schema.time->name, 30), "of " + shortened(schema.time->name, 30)};
  if (span >= kDaySeconds) return {"a day", "days", kDaySeconds};
  return span >= 3600 ? Period{"an hour", "hours", 3600} : Period{"a minute", "minutes", 60};
}

std::string forecast_text(const TimeToLimit& left, const ColumnSpec& column, const Schema& schema) {
  const std::string limit = with_unit(fmt::format("{:.10g}", left.limit), unit_of(column));
  if (left.latest == 0) return fmt::format(" It has reached its limit of {}.", limit);
  const Period period = period_within(left.latest / 3, schema);
  const auto count = [&](double time) { return figure(time / period.length, 10); };
  if (left.likely < period.length)
    return fmt::format(" It may reach its limit of {} at any time, and within {} {}.", limit, count(left.latest),
                       period.many);
  return fmt::format(" At that pace it reaches its limit of {} in about {} {} ({} to {}).", limit, count(left.likely),
                     period.many, count(left.soonest), count(left.latest));
}

std::string shift_sentence(const Case& record, const std::string& name, const DetectorModel& model) {
  const ColumnSpec& column = model.schema.columns[record.sensors.front()];
  const Roles& roles = model.baseline->roles;
  const double gap = record.actual - record.expected;
  const bool is_driven = std::ranges::count(roles.context, false, &ContextColumn::is_weather) > 0;
  const char* given = is_driven             ? " at this load"
                      : roles.mode          ? " in this mode"
                      : roles.has_context() ? " in this weather"
                                            : "";
  std::string text = fmt::format("{} {} {} {} the {} expected{}", name, record.is_closed ? "was up to" : "is",
                                 difference_text(std::abs(gap), column), gap > 0 ? "above" : "below",
                                 reading_text(record.expected, std::abs(gap), column), given);
  if (!std::isnan(record.trend) && !record.is_closed) {
    const Period period = period_within(record.last_seen.time - record.onset.time, model.schema);
    text += fmt::format(", {} {} {}", record.trend > 0 ? "rising" : "falling",
                        difference_text(std::abs(record.trend) * period.length, column), period.one);
  }
  return text + '.' + (record.time_to_limit ? forecast_text(*record.time_to_limit, column, model.schema) : "");
}

std::string stop_sentence(const Case& record, const DetectorModel& model) {
  if (record.symptom == Symptom::irregular)
    return "The machine stood still for far more of the time than in the healthy rows.";
  const StopLimits& stops = model.baseline->stops;
  const std::string length = rows_text(record.rows, model);
  return fmt::format("The machine stood still {}, {}.",
                     record.count > 1 ? fmt::format("{} times, for up to {}", record.count, length) : "for " + length,
                     stops.count() == 0
                         ? "and the healthy rows have no routine stop"
                         : "where the longest healthy stop took " + rows_text(stops.longest_rows(), model));
}

std::string conditions_sentence(const Case& record, const std::string& name, const DetectorModel& model) {
  const std::size_t place = record.sensors.front();
  const ColumnSpec& column = model.schema.columns[place];
  const std::optional<ExpectedValues>& values = model.baseline->values;
  const auto [low, high] = values ? values->terms.range_of(place) : std::pair<double, double>(NAN, NAN);
  const std::string change = std::isnan(low) ? "took a value that the healthy rows lack"
                                             : fmt::format("reached {}, outside the {} that was learnt",
                                                           reading_text(record.actual, high - low, column),
                                                           range(low, high, high - low, unit_of(column)));
  return fmt::format("{} {}, so the other sensors' bands are wider there.", name, change);
}

std::string lead_sentence(const Case& record, const DetectorModel& model) {
  const ColumnSpec& column = model.schema.columns[record.sensors.front()];
  const std::string name = shortened(data::split_heading(column.name).name);
  if (record.kind == CaseKind::stop) return stop_sentence(record, model);
  if (record.kind == CaseKind::conditions) return conditions_sentence(record, name, model);
  const double gap = std::abs(record.actual - record.expected);
  switch (record.symptom) {
    case Symptom::shifted:
      return shift_sentence(record, name, model);
    case Symptom::runaway:
      return fmt::format("{} went to {} while the machine stood still, where healthy readings stay {} {}.", name,
                         reading_text(record.actual, gap, column), record.actual > record.expected ? "under" : "over",
                         reading_text(record.expected, gap, column));
    case Symptom::beyond_limit:
      return fmt::format(
          "{} passed its limit of {}.", name,
          with_unit(fmt::format("{:.10g}", record.time_to_limit ? record.time_to_limit->limit : NAN), unit_of(column)));
    case Symptom::over_range:
      return name + " reads beyond its sensor's range.";
    case Symptom::stuck:
      return fmt::format("{} has not changed for {}. Check the sensor.", name, counted(record.rows, "row"));
    case Symptom::dead:
      return fmt::format("{} has had no reading for {}. Check the sensor.", name, counted(record.rows, "row"));
    case Symptom::patchy:
      return name + " lacks far more readings than when it was healthy. Check the sensor.";
    default:
      return fmt::format("{} {} unlike the healthy rows.", name, record.is_closed ? "behaved" : "behaves");
  }
}

}  // namespace

std::string rows_text(std::size_t rows, const DetectorModel& model) {
  const double seconds = static_cast<double>(rows) * model.encoder.time_step();
  return has_seconds(model.schema) && seconds > 0 ? duration(seconds) : counted(rows, "row");
}

std::string difference_text(double difference, const ColumnSpec& column) {
  const bool is_celsius = data::listed(fold(unit_of(column)), "°c degc celsius");
  return with_unit(figure(difference, difference), is_celsius ? "K" : unit_of(column));
}

std::string case_sentence(const Case& record, const DetectorModel& model) {
  std::vector<std::string> names;
  names.reserve(record.joined.size());
  for (const std::size_t column : record.joined) names.push_back(model.schema.columns[column].name);
  return lead_sentence(record, model) +
         (names.empty() ? "" : fmt::format(" It also shows in {}.", quoted_list(names, 3)));
}

std::vector<const Case*> by_urgency(std::span<const Case> cases) {
  std::vector<const Case*> ranked;
  for (const Case& record : cases) ranked.push_back(&record);
  std::ranges::stable_sort(
      ranked, {}, [](const Case* record) { return std::tuple(!record->is_finding(), record->kind, -record->size); });
  return ranked;
}

OutputTable cases_table(std::span<const Case> cases, const DetectorModel& model, const Schema& schema) {
  using Type = OutputColumn::Type;
  OutputTable table{"cases", cases.size()};
  table.add("id", Type::count, [&](std::size_t i) { return cases[i].number; });
  table.add_texts("kind", [&](std::size_t i) { return name_of(cases[i].kind); });
  table.add_texts("severity", [&](std::size_t i) { return cases[i].severity(); });
  table.add_texts("state", [&](std::size_t i) { return cases[i].is_closed ? "closed" : "open"; });
  const auto moments = {std::pair{"onset", &Case::onset}, {"opened", &Case::opened}, {"last_seen", &Case::last_seen}};
  for (const auto& [name, member] : moments) {
    const auto when = [&, moment = member](std::size_t i) {
      return schema.time ? (cases[i].*moment).time : static_cast<double>((cases[i].*moment).row_number);
    };
    table.add(name, schema.time ? Type::time : Type::row, when).clock =
        schema.time ? schema.time->clock : Clock::elapsed;
  }
  for (const auto& [name, member] : moments) {
    table.add(name + std::string("_row"), Type::row,
              [&, moment = member](std::size_t i) { return (cases[i].*moment).row_number; });
  }
  std::vector<std::string> names(schema.columns.size());
  std::ranges::transform(schema.columns, names.begin(), &ColumnSpec::name);
  for (std::size_t rank = 0; rank < kCaseSensors; ++rank) {
    const auto sensor = [&](std::size_t i) {
      return rank < cases[i].sensors.size() ? static_cast<double>(cases[i].sensors[rank]) : NAN;
    };
    table.add(fmt::format("sensor_{}", rank + 1), Type::text, sensor).texts = names;
  }
  const auto lead = [&](std::size_t i) -> const ColumnSpec& { return schema.columns[cases[i].sensors.front()]; };
  for (const auto& [name, member] : {std::pair{"actual", &Case::actual}, {"expected", &Case::expected}}) {
    table.add(name, Type::number, [&, value = member](std::size_t i) {
      return lead(i).type == ColumnType::number ? cases[i].*value : NAN;
    });
  }
  table.add_texts("unit", [&](std::size_t i) { return unit_of(lead(i)); });
  const double period = has_seconds(schema) ? kDaySeconds : 1;
  table.add("trend", Type::number, [&](std::size_t i) { return cases[i].is_closed ? NAN : cases[i].trend * period; })
      .digits = 3;
  for (const auto& [name, member] : {std::pair{"time_to_limit", &TimeToLimit::likely},
                                     {"time_to_limit_low", &TimeToLimit::soonest},
                                     {"time_to_limit_high", &TimeToLimit::latest}}) {
    const auto left = [&, time = member](std::size_t i) {
      return cases[i].time_to_limit ? *cases[i].time_to_limit.*time / period : NAN;
    };
    table.add(name, Type::number, left).digits = 3;
  }
  table.add_texts("time_unit", [&](std::size_t) {
    return has_seconds(schema) ? "day" : schema.time ? schema.time->name : "row";
  });
  table.add_texts("text", [&](std::size_t i) { return case_sentence(cases[i], model); });
  return table;
}

void ExpectedTable::add(const Expectations& batch) {
  expected_.insert(expected_.end(), batch.expected.begin(), batch.expected.end());
  bands_.append(batch.bands);
  is_resting_.insert(is_resting_.end(), batch.is_resting.begin(), batch.is_resting.end());
}

void ExpectedTable::write(const Table& rows, OutputSink& sink) const {
  using Type = OutputColumn::Type;
  const std::optional<ExpectedValues>& values = model_.baseline->values;
  write_items("expected", rows, Kind::series, sink, [&](OutputTable& part, std::span<const std::size_t> order) {
    part.add("running", Type::flag, [&](std::size_t i) { return is_resting_[order[i]] == 0; });
    for (const Sensor& sensor : values ? std::span(values->sensors) : std::span<const Sensor>()) {
      const std::string& name = model_.schema.columns[sensor.column].name;
      const auto while_running = [&](std::size_t i, double value) { return is_resting_[order[i]] == 0 ? value : NAN; };
      part.add("expected_" + name, Type::number,
               [&](std::size_t i) { return while_running(i, expected_[order[i] * bands_.cols() + sensor.column]); })
          .digits = 9;
      part.add("band_" + name, Type::number,
               [&](std::size_t i) { return while_running(i, bands_(order[i], sensor.column)); })
          .digits = 3;
    }
  });
}

}  // namespace andon
