#include "agents/forecast_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "agents/image_run.hpp"
#include "agents/measure.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "engine/forecast/forecast_trainer.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

class ForecastRun final : public Phases {
 public:
  /// The request has no targets, since these stay among the columns that are read.
  ForecastRun(const RunRequest& request, std::vector<std::string> targets, const Context& ctx)
      : Phases(request, ctx), targets_(std::move(targets)) {}

 private:
  void read() override { read_data(); }

  void measure() override {
    ctx_.progress("Measuring");
    std::vector<std::size_t> rows(data_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Profile& profile = brief_.profile = infer_kind(data_, rows, request_.kind);
    if (profile.kind != Kind::series) {
      ctx_.warn(fmt::format("The rows are forecast in the file's order, although {}.", profile.kind_reason));
      profile = {.kind = Kind::series, .kind_reason = "--forecast takes the rows as in time order"};
    }
    profile.task_type = kForecast;
    try {
      trainer_.emplace(data_, targets_, *request_.forecast, ctx_);
    } catch (const Error& error) {
      throw error.in(request_.data);
    }
    profile.rows = trainer_->rows_used();
    measure_columns(profile, data_.slice(data_.rows() - profile.rows, data_.rows()), ctx_);
    profile.period = std::ranges::max(trainer_->model().outlook.periods);
    profile.horizon = *request_.forecast;
    profile.traits.emplace_back(kForecast);
    if (profile.rows >= kManyExamples) profile.traits.emplace_back("many_examples");
    complete_brief(profile.rows);
    brief_.fitting = trainer_->shape();
    brief_.scored_rows = static_cast<double>(trainer_->backtest_origins());
  }

  void control() override { result_.attempts = executor().execute(result_.candidates, brief_, *trainer_, ctx_); }

  void score() override {
    result_.forecast = std::make_shared<const ForecastResult>(std::move(*trainer_).finish(ctx_));
    result_.scored.schema = data_.schema;
    result_.verdict.doubts = result_.forecast->forecast.doubts;
    result_.verdict.add_unread(result_.sources.back().unread_rows);
  }

  std::vector<std::string> targets_;
  std::optional<ForecastTrainer> trainer_;
};

const char* clashing_option(const RunRequest& request) {
  if (request.test) return "--test";
  if (request.healthy) return "--healthy";
  if (request.read.label) return "--label";
  if (request.read.edges) return "--edges";
  return request.kind.value_or(Kind::series) == Kind::series ? nullptr : "this --kind";
}

}  // namespace

RunResult run_forecast(const RunRequest& request, const Context& ctx) {
  if (const char* option = clashing_option(request)) {
    throw Error(ErrorCode::bad_usage, fmt::format("--forecast continues one series, and does not go with {}", option),
                "Leave one of them out. The forecast is tested on the end of DATA");
  }
  if (is_image_run(request)) throw Error(ErrorCode::bad_usage, "--forecast needs a series, and these are images", "");
  if (*request.forecast < 1 || *request.forecast > kMostHorizon) {
    throw Error(ErrorCode::bad_usage, fmt::format("--forecast is {}", counted(*request.forecast, "step")),
                fmt::format("Give 1 to {}. To look further, export the data at a longer interval", kMostHorizon));
  }
  if (request.method) method_named(*request.method, Role::forecaster);  // a typo is refused before any reading
  RunRequest plain = request;
  return ForecastRun(plain, std::exchange(plain.read.targets, {}), ctx).perform();
}

}  // namespace andon
