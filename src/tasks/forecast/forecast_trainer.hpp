// Each plan is fitted on the earlier history and backtested on the rest, then fitted again on all of it.
#pragma once

#include "tasks/forecast/backtest.hpp"
#include "tasks/forecast/forecast_model.hpp"

namespace andon {

/// One target's backtest, in its own unit.
struct ForecastCheck {
  Trial trial;
  Errors blend;
  Errors naive;
  Errors last_reading;
  std::vector<double> member_errors;
  double coverage = 0;
};

struct ForecastResult {
  ForecastModel model;
  Timeline timeline;
  std::vector<std::size_t> origins;  // of the backtest
  std::vector<ForecastCheck> checks;
  Forecast forecast;
};

class ForecastTrainer final : public PlanFitter {
 public:
  /// `targets` are names; none means every column of numbers. Throws ErrorCode::bad_data.
  ForecastTrainer(const Table& table, const std::vector<std::string>& targets, std::size_t horizon, const Context& ctx);

  Shape shape() const;
  std::size_t rows_used() const { return timeline_.rows_used; }
  std::size_t backtest_origins() const { return tested_.size(); }
  const ForecastModel& model() const { return model_; }

  void add(const Plan& plan, const Context& ctx) override;
  /// Needs at least one plan.
  ForecastResult finish(const Context& ctx) &&;

 private:
  void choose_origins();
  Trial trial_of(const Matrix& forecasts, std::size_t target) const;

  ForecastModel model_;
  Timeline timeline_;
  Matrix rows_;
  std::vector<std::size_t> origins_;
  std::vector<std::size_t> tested_;
  std::vector<Matrix> backtests_;  // per member
};

}  // namespace andon
