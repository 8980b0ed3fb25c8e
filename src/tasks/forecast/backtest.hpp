// Forecasts from many past origins, set against what followed. Nothing at an origin draws on a later reading.
#pragma once

#include <span>
#include <vector>

namespace andon {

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

}  // namespace andon
