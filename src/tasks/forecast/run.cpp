
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "agents/measure.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "tasks/forecast/forecast_trainer.hpp"
#include "tasks/forecast/result.hpp"
#include "tasks/task.hpp"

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
    ForecastResult found = std::move(*trainer_).finish(ctx_);
    result_.scored.schema = data_.schema;
    result_.verdict = {.predicts = true, .doubts = found.forecast.doubts};
    result_.of_task = task_result(std::move(found));
    result_.verdict.add_unread(result_.sources.back().unread_rows);
  }

  std::vector<std::string> targets_;
  std::optional<ForecastTrainer> trainer_;
};

}  // namespace

RunResult run_forecast(const RunRequest& request, const Context& ctx) {
  if (request.kind.value_or(Kind::series) != Kind::series)
    throw Error(ErrorCode::bad_usage, "--forecast continues one series, and does not go with this --kind",
                "Leave one of them out");
  if (images_task().takes(request))
    throw Error(ErrorCode::bad_usage, "--forecast needs a series, and these are images", "");
  RunRequest plain = request;
  RunResult result = ForecastRun(plain, std::exchange(plain.read.targets, {}), ctx).perform();
  result.false_alarm_rate = NAN;
  result.read = request.read;
  return result;
}

}  // namespace andon
