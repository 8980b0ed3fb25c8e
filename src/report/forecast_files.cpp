#include "report/forecast_files.hpp"

#include <array>
#include <cmath>

#include "report/csv.hpp"
#include "report/forecast_words.hpp"
#include "report/json_parts.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

using namespace report;

Json model_json(const ForecastModel& model) {
  Json json = settings_json(Kind::series, 1,
                            list(model.members, [](const ForecastMember& member) { return Json(member.plan); }));
  json["false_alarm_rate"] = json["threshold"] = nullptr;
  json["forecast"] = {{"horizon", model.outlook.horizon}, {"interval", kIntervalShare}};
  return json;
}

Json check_json(const ForecastResult& found, std::size_t target) {
  const ForecastCheck& check = found.checks[target];
  return {{"column", found.model.spec(target).name},
          {"period", found.model.outlook.periods[target]},
          {"mae", check.blend.mean},
          {"mae_naive", check.naive.mean},
          {"mae_last_reading", check.last_reading.mean},
          {"coverage", check.coverage},
          {"plan_maes", check.member_errors},
          {"plan_weights",
           list(found.model.members, [&](const ForecastMember& member) { return member.weights[target]; })}};
}

}  // namespace

void write_forecast(const ForecastModel& model, const Forecast& forecast, OutputFolder& folder) {
  std::ostream& out = folder.open("forecast.csv");
  out << kForecastHeader;
  for (std::size_t step = 0; step < forecast.times.size(); ++step) {
    for (std::size_t target = 0; target < forecast.targets.size(); ++target) {
      const TargetForecast& course = forecast.targets[target];
      std::string line = time_text(forecast.times[step], forecast.clock) + ',' + csv_field(model.spec(target).name);
      // A meter's total needs more digits than its float-sized changes have.
      const int digits = std::abs(model.means[target]) > 1e3 * model.deviations[target] ? 12 : 7;
      for (const double value : {course.forecast[step], course.lower[step], course.upper[step]}) {
        append_number(line += ',', value, digits);
      }
      out << line << '\n';
    }
  }
}

std::string run_json(const RunResult& result, const ForecastResult& found) {
  Json json = model_json(found.model);
  json.update(
      record_json(result, found.model.schema, verdict_json(result.verdict, found.model.schema, summary(result))));
  json["metrics"] = {{"origins", found.origins.size()},
                     {"first_origin", time_text(found.timeline.time_of(found.origins.front()), found.forecast.clock)},
                     {"error_over_naive", error_over_naive(found)},
                     {"columns", Json::array()}};
  for (std::size_t t = 0; t < found.checks.size(); ++t) json["metrics"]["columns"].push_back(check_json(found, t));
  return dump(json);
}

void score_with(const ForecastModel& model, const Scoring& scoring) {
  const auto& [path, options, sink, result, ctx] = scoring;
  if (options.edges) throw Error(ErrorCode::bad_usage, "The model forecasts a series", "Leave out --edges");
  const Dataset data = read_table(path, model.schema, options, ctx);
  Forecast forecast;
  try {
    const Timeline timeline = model.timeline(data.table);
    model.warn_of_changes(timeline, ctx);
    forecast = model.forecast(timeline, ctx);
  } catch (const Error& error) {
    throw error.in(path);
  }
  sink.forecast(model, forecast);
  result.sources = {data.source};
  result.verdict.doubts = forecast.doubts;
  result.verdict.add_unread(data.source.unread_rows);
  result.summary =
      joined(std::array{outlook_words(model, forecast), unchecked(result.verdict, model.schema, Kind::series)}, " ");
  Json json = model_json(model);
  json.update(record_json(result, verdict_json(result.verdict, model.schema, result.summary)));
  result.json = dump(json);
}

}  // namespace andon
