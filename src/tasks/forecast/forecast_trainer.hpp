// Each plan is fitted on the earlier history and backtested on the rest, then fitted again on all of it.
#pragma once

#include <span>
#include <vector>

#include "tasks/forecast/forecast_model.hpp"

namespace andon {

// Forecasts from many past origins, set against what followed. Nothing at an origin draws on a later reading.

/// One forecaster on one target: origin after origin, a value for each step.
using Trial = std::vector<double>;

struct Errors {
  double mean = 0;              // absolute
  std::vector<double> by_step;  // NaN where no reading fell on a step
};

class Backtest {
 public:
  /// `readings` has NaN for gaps, which count nowhere.
  Backtest(std::span<const double> readings, std::span<const std::size_t> origins, std::size_t horizon)
      : readings_(readings), origins_(origins), horizon_(horizon) {}

  Errors errors(const Trial& trial) const;

  struct Blend {
    Trial trial;                  // at each origin, weighted by the errors known by then
    std::vector<double> weights;  // by all of them
  };
  Blend blend(std::span<const Trial> trials) const;

  /// Gives, for each step, the error that `share` of the first `origins` stay within. It never falls from step to step.
  std::vector<double> reach(const Trial& trial, double share, std::size_t origins) const;
  /// Gives the share of the later half's readings within the reach of the earlier half. It is NaN if there are none.
  double coverage(const Trial& trial, double share) const;

 private:
  double error(const Trial& trial, std::size_t origin, std::size_t step) const;

  std::span<const double> readings_;
  std::span<const std::size_t> origins_;
  std::size_t horizon_;
};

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
