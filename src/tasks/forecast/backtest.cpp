#include "tasks/forecast/backtest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kSharpness = 8;  // a forecaster that errs by 9% more has half the weight
constexpr double kCaution = 1;    // over the count of horizons that do not overlap

std::vector<double> weights_for(std::vector<double> errors) {
  const double least = std::ranges::min(errors);
  for (double& error : errors) error = error == least ? 1 : std::pow(least / error, kSharpness);
  const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
  for (double& weight : errors) weight /= total;
  return errors;
}

}  // namespace

double Backtest::error(const Trial& trial, std::size_t origin, std::size_t step) const {
  return std::abs(trial[origin * horizon_ + step] - readings_[origins_[origin] + step]);
}

Errors Backtest::errors(const Trial& trial) const {
  Errors found;
  std::size_t count = 0;
  for (std::size_t step = 0; step < horizon_; ++step) {
    std::vector<double> all(origins_.size());
    for (std::size_t origin = 0; origin < all.size(); ++origin) all[origin] = error(trial, origin, step);
    const std::vector<double> known = readings(all);
    found.by_step.push_back(moments(known).mean);
    found.mean += std::accumulate(known.begin(), known.end(), 0.0);
    count += known.size();
  }
  found.mean /= static_cast<double>(count);
  return found;
}

Backtest::Blend Backtest::blend(std::span<const Trial> trials) const {
  std::vector<std::size_t> judged(origins_.size());  // per origin, its steps whose readings are known so far
  std::vector<double> totals(trials.size());
  const auto weights_at = [&](std::size_t known_rows) {
    for (std::size_t origin = 0; origin < origins_.size(); ++origin) {
      for (std::size_t& step = judged[origin]; step < horizon_ && origins_[origin] + step < known_rows; ++step) {
        if (std::isnan(readings_[origins_[origin] + step])) continue;
        for (std::size_t t = 0; t < trials.size(); ++t) totals[t] += error(trials[t], origin, step);
      }
    }
    return weights_for(totals);
  };
  Blend blend{Trial(trials[0].size())};
  for (std::size_t origin = 0; origin < origins_.size(); ++origin) {
    const std::vector<double> weights = weights_at(origins_[origin]);
    for (std::size_t cell = origin * horizon_; cell < (origin + 1) * horizon_; ++cell) {
      for (std::size_t t = 0; t < trials.size(); ++t) blend.trial[cell] += weights[t] * trials[t][cell];
    }
  }
  blend.weights = weights_at(readings_.size());
  return blend;
}

std::vector<double> Backtest::reach(const Trial& trial, double share, std::size_t origins) const {
  const double apart =
      std::min(static_cast<double>(origins),
               1 + static_cast<double>(origins_[origins - 1] - origins_[0]) / static_cast<double>(horizon_));
  std::vector<double> reaches;
  double widest = 0;
  for (std::size_t step = 0; step < horizon_; ++step) {
    const std::size_t near = std::min<std::size_t>(step / 4, 4);
    std::vector<double> errors;
    for (std::size_t other = step - near; other <= std::min(step + near, horizon_ - 1); ++other) {
      for (std::size_t origin = 0; origin < origins; ++origin) errors.push_back(error(trial, origin, other));
    }
    errors = readings(errors);
    reaches.push_back(widest = std::fmax(widest, quantile(errors, share) * (1 + kCaution / apart)));
  }
  return reaches;
}

double Backtest::coverage(const Trial& trial, double share) const {
  const std::size_t half = (origins_.size() + 1) / 2;
  const std::vector<double> reaches = reach(trial, share, half);
  double within = 0;
  double count = 0;
  for (std::size_t origin = half; origin < origins_.size(); ++origin) {
    for (std::size_t step = 0; step < horizon_; ++step) {
      within += error(trial, origin, step) <= reaches[step] ? 1 : 0;
      count += std::isnan(error(trial, origin, step)) ? 0 : 1;
    }
  }
  return within / count;
}

}  // namespace andon
