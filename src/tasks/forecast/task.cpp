// Forecasts the next steps of a series. See docs/forecasts.md.
#include "tasks/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"
#include "tasks/fitted_model.hpp"
#include "tasks/forecast/result.hpp"

namespace andon {
namespace {

using namespace report;

void write_forecast(const ForecastModel& model, const Forecast& forecast, OutputSink& sink) {
  using Type = OutputColumn::Type;
  const std::size_t targets = model.outlook.targets();
  const Clock clock = forecast.clock.value_or(Clock::elapsed);
  std::vector<std::string> names;
  int digits = 7;
  for (std::size_t target = 0; target < targets; ++target) {
    names.push_back(model.spec(target).name);
    // A meter's total needs more digits than its float-sized changes have.
    if (std::abs(model.means[target]) > 1e3 * model.deviations[target]) digits = 12;
  }
  OutputTable table{"forecast", forecast.times.size() * targets};
  const auto time = [&](std::size_t i) {
    const double exact = forecast.times[i / targets];
    return clock == Clock::elapsed ? std::stod(time_text(exact, clock)) : exact;  // without the noise of adding steps
  };
  table.add("time", Type::time, time).clock = clock;
  table.add("column", Type::text, [&](std::size_t i) { return i % targets; }).texts = names;
  for (const auto& [name, member] : {std::pair{"forecast", &TargetForecast::forecast},
                                     {"lower", &TargetForecast::lower},
                                     {"upper", &TargetForecast::upper}}) {
    const auto value = [&, part = member](std::size_t i) { return (forecast.targets[i % targets].*part)[i / targets]; };
    table.add(name, Type::number, value).digits = digits;
  }
  sink.write(table);
}

std::string with_doubts(const std::string& words, const Verdict& verdict, const ForecastModel& model) {
  return joined(std::array{words, unchecked(verdict, model.schema, Kind::series)}, " ");
}

class ForecastSession final : public Session {
 public:
  explicit ForecastSession(const ForecastModel& model) : model_(model) {}

  void push(const Table& rows, OutputSink& /*sink*/, const Context& /*ctx*/) override {
    if (rows_.rows() == 0 || rows_.times.empty() != rows.times.empty()) {
      rows_ = rows;
    } else {
      rows_.append(rows);
    }
  }

  /// Afterwards it keeps only the latest rows, which span many periods.
  void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) override try {
    const Timeline timeline = model_.timeline(rows_);
    const std::size_t kept = std::max<std::size_t>(2048, 8 * std::ranges::max(model_.outlook.periods));
    if (rows_.rows() > kept) rows_ = rows_.slice(rows_.rows() - kept, rows_.rows());
    model_.warn_of_changes(timeline, ctx);
    const Forecast forecast = model_.forecast(timeline, ctx);
    write_forecast(model_, forecast, sink);
    result.set_verdict({.predicts = true, .doubts = forecast.doubts});
    result.summary = with_doubts(outlook_words(model_, forecast), result.verdict, model_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_data || result.sources.empty()) throw;
    throw error.in(result.sources[0].name);
  }

  void save(Writer& out) const override {
    out.array("row_numbers", rows_.row_numbers);
    out.array("times", rows_.times);
    for (const std::vector<double>& column : rows_.values) out.append("columns").array("values", column);
  }

  void load(const Reader& in) override {
    rows_ = {.schema = model_.schema,
             .row_numbers = in.array<std::uint64_t>("row_numbers"),
             .times = in.array<double>("times")};
    for (const Reader& column : in.list("columns"))
      rows_.values.push_back(column.array<double>("values", rows_.rows()));
    Reader::require(rows_.rows() == 0 || rows_.values.size() == model_.schema.columns.size(), "columns");
    Reader::require(rows_.times.empty() || rows_.times.size() == rows_.rows(), "times");
  }

 private:
  const ForecastModel& model_;
  Table rows_;
};

class ForecastingModel final : public FittedModel<ForecastModel, ForecastingModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return Kind::series; }
  const Schema& inputs() const override { return fitted().schema; }
  double time_step() const override { return fitted().spacing.step; }
  std::unique_ptr<Session> start() const override { return std::make_unique<ForecastSession>(fitted()); }

  Output outputs() const override {
    Output output;
    write_forecast(fitted(), {}, output);
    return output;
  }

  Json settings() const override {
    Json json = settings_json(kind(), 1,
                              list(fitted().members, [](const ForecastMember& member) { return Json(member.plan); }));
    json["false_alarm_rate"] = json["threshold"] = nullptr;
    json["forecast"] = {{"horizon", fitted().outlook.horizon}, {"interval", kIntervalShare}};
    return json;
  }
};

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

class ForecastingResult final : public TaskResult {
 public:
  explicit ForecastingResult(ForecastResult found) : own_(std::make_shared<const ForecastResult>(std::move(found))) {}

  ModelPtr model(const RunResult& /*run*/) const override {
    return std::make_shared<ForecastingModel>(std::shared_ptr<const ForecastModel>(own_, &own_->model));
  }
  void write(const RunResult& /*run*/, OutputSink& sink) const override {
    write_forecast(own_->model, own_->forecast, sink);
  }
  std::string summary(const RunResult& run) const override {
    return with_doubts(report::summary(*own_), run.verdict, own_->model);
  }

  void complete(const RunResult& /*run*/, Json& record) const override {
    record["metrics"] = {
        {"origins", own_->origins.size()},
        {"first_origin", time_text(own_->timeline.time_of(own_->origins.front()), own_->forecast.clock)},
        {"error_over_naive", error_over_naive(*own_)},
        {"columns", Json::array()}};
    for (std::size_t t = 0; t < own_->checks.size(); ++t) record["metrics"]["columns"].push_back(check_json(*own_, t));
  }

  TaskSections sections(const RunResult& run) const override {
    TaskSections sections{.verdict = verdict_section(run, *own_), .learnt_as = ", to be continued"};
    sections.add({{"forecast", "Forecast"}, {"backtest", "Backtest"}}, forecast_sections(*own_));
    return sections;
  }

  std::vector<std::string> facts(const RunResult& /*run*/) const override {
    std::vector<std::string> facts{fmt::format("The forecast is of {}.", counted(own_->model.outlook.horizon, "step"))};
    for (std::size_t t = 0; t < std::min(own_->checks.size(), kMostFacts); ++t) {
      facts.push_back(fmt::format(
          "In the backtest, the mean error of '{}' is {:.3g}; repeating the last reading gives {:.3g}.",
          shortened(own_->model.spec(t).name), own_->checks[t].blend.mean, own_->checks[t].last_reading.mean));
    }
    return facts;
  }

 private:
  std::shared_ptr<const ForecastResult> own_;
};

}  // namespace

std::shared_ptr<const TaskResult> task_result(ForecastResult found) {
  return std::make_shared<ForecastingResult>(std::move(found));
}

const Task& forecast_task() {
  static const Task task{.name = "forecast",
                         .subject = "--forecast, which continues one series",
                         .advice = "Leave one of them out. The forecast is tested on the end of the data",
                         .role = Role::forecaster,
                         .takes = [](const RunRequest& request) { return request.forecast.has_value(); },
                         .run = run_forecast,
                         .saved = [](const Reader& in) { return in.has("horizon"); },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return ForecastingModel::of(forecast_model_in(in)); }};
  return task;
}

}  // namespace andon
