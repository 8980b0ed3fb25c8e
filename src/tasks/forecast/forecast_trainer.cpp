#include "tasks/forecast/forecast_trainer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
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

constexpr std::size_t kLeastOrigins = 20;  // beyond twice the horizon
constexpr std::size_t kMostTested = 256;
constexpr std::size_t kMostTestedCells = std::size_t{1} << 22U;
constexpr std::size_t kLeastReadings = 10;

std::size_t target_column(const Table& table, const std::string& name) {
  const std::vector<ColumnSpec>& specs = table.schema.columns;
  const auto spec = std::ranges::find(specs, fold(name), [](const ColumnSpec& known) { return fold(known.name); });
  if (spec != specs.end() && spec->type != ColumnType::category) return spec - specs.begin();
  std::vector<std::string> numbers;
  for (const ColumnSpec& known : specs) {
    if (known.type != ColumnType::category) numbers.push_back(known.name);
  }
  throw Error(ErrorCode::bad_data, fmt::format("there is no column of numbers '{}' to forecast", name),
              numbers.empty() ? "" : "Choose from " + quoted_list(numbers));
}

ForecastModel unfitted_model(const Table& table, const std::vector<std::string>& targets, std::size_t horizon,
                             const Context& ctx) {
  ForecastModel model{.schema = table.schema, .spacing = Spacing::of(table)};
  const auto add = [&](std::size_t column) {
    if (std::ranges::count(model.columns, column) == 0) model.columns.push_back(column);
  };
  for (const std::string& name : targets) add(target_column(table, name));
  const std::size_t named = model.columns.size();
  std::vector<std::string> left_out;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    const ColumnSpec& spec = table.schema.columns[column];
    const bool usable = spec.type != ColumnType::category && readings(table.values[column]).size() >= kLeastReadings;
    if (usable || table.rows() < kLeastReadings) {
      add(column);
    } else if (std::ranges::count(model.columns, column) == 0) {
      left_out.push_back(spec.name);
    }
  }
  if (model.columns.empty()) throw Error(ErrorCode::bad_data, "no column has numbers to forecast", "");
  if (!left_out.empty()) {
    ctx.warn(fmt::format("The forecast leaves out {}: it takes columns of numbers with {} readings or more.",
                         quoted_list(left_out), kLeastReadings));
  }
  model.outlook = {model.columns.size(), horizon, std::vector<std::size_t>(named > 0 ? named : model.columns.size())};
  return model;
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

ForecastTrainer::ForecastTrainer(const Table& table, const std::vector<std::string>& targets, std::size_t horizon,
                                 const Context& ctx)
    : model_(unfitted_model(table, targets, horizon, ctx)), timeline_(model_.timeline(table)) {
  model_.warn_of_changes(timeline_, ctx);
  choose_origins();
  for (std::size_t c = 0; c < model_.columns.size(); ++c) {
    const std::vector<double> known = readings(timeline_.values[c]);
    const Moments usual = known.empty() ? Moments() : moments(known);
    model_.means.push_back(usual.mean);
    model_.deviations.push_back(usual.deviation > 0 ? usual.deviation : 1e-6 * (1 + std::abs(usual.mean)));
    if (c >= model_.outlook.targets()) continue;
    model_.floors.push_back(!known.empty() && std::ranges::min(known) >= 0 ? 0 : -HUGE_VAL);
    model_.outlook.periods[c] = season_of(std::span(timeline_.values[c]).first(tested_.front()), model_.spacing,
                                          table.schema.time && table.schema.time->clock != Clock::elapsed);
  }
  rows_ = model_.scaled(timeline_);
}

/// An origin is followed by at least half of the usual count of readings.
void ForecastTrainer::choose_origins() {
  const std::size_t horizon = model_.outlook.horizon;
  const std::size_t targets = model_.outlook.targets();
  std::vector<std::size_t> known{0};
  for (std::size_t step = 0; step < timeline_.steps(); ++step) {
    const auto has_reading = [&](const std::vector<double>& values) { return !std::isnan(values[step]); };
    known.push_back(known.back() +
                    (std::ranges::any_of(std::span(timeline_.values).first(targets), has_reading) ? 1 : 0));
  }
  const double wanted = 0.5 * static_cast<double>(horizon * known.back()) / static_cast<double>(known.size());
  for (std::size_t origin = 1; origin + horizon <= timeline_.steps(); ++origin) {
    if (static_cast<double>(known[origin + horizon] - known[origin]) >= wanted && known[origin] > 0)
      origins_.push_back(origin);
  }
  if (origins_.size() < 2 * horizon + kLeastOrigins || known.back() < kLeastOrigins) {
    const std::size_t most =
        (std::max(std::min(known.back(), origins_.size() + horizon), kLeastOrigins) - kLeastOrigins) / 3;
    throw Error(ErrorCode::bad_data,
                fmt::format("{} with readings cannot test a forecast of {}", counted(known.back(), "step"),
                            counted(horizon, "step")),
                fmt::format("Give at least {} steps{}", 3 * horizon + kLeastOrigins,
                            most > 0 ? fmt::format(", or forecast at most {}", most) : ""));
  }
  const std::span latest = std::span(origins_).last(origins_.size() / 4);
  const std::size_t count =
      std::min(latest.size(), std::clamp<std::size_t>(kMostTestedCells / horizon / targets, 8, kMostTested));
  for (std::size_t i = 0; i < count; ++i) tested_.push_back(latest[i * (latest.size() - 1) / (count - 1)]);
}

Shape ForecastTrainer::shape() const {
  return {.rows = static_cast<double>(origins_.size()),
          .cols = static_cast<double>(model_.columns.size()),
          .targets = static_cast<double>(model_.outlook.targets()),
          .horizon = static_cast<double>(model_.outlook.horizon)};
}

void ForecastTrainer::add(const Plan& plan, const Context& ctx) {
  std::array<ForecasterPtr, 2> fitted;
  const auto fit = [&](std::size_t which) {
    const std::size_t end = which == 0 ? tested_.front() : rows_.rows();
    const auto whole = std::ranges::upper_bound(origins_, end - model_.outlook.horizon);
    fitted.at(which) =
        fit_forecaster(plan, {rows_.view().slice(0, end), model_.outlook, {origins_.begin(), whole}}, ctx);
  };
  // A regressor's many fits already share the threads.
  parallel_blocks(ctx, 2, plan.features == Plan().features ? 1 : 2, [&](std::size_t begin, std::size_t end) {
    for (std::size_t which = begin; which < end; ++which) fit(which);
  });
  Matrix backtest = fitted[0]->forecast(rows_, tested_, ctx);
  const Matrix latest = fitted[1]->forecast(rows_, std::vector{rows_.rows()}, ctx);
  const auto finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(backtest.values(), finite) || !std::ranges::all_of(latest.values(), finite)) {
    throw Error(ErrorCode::fit_failed, "It gave forecasts that are not finite", "");
  }
  backtests_.push_back(std::move(backtest));
  model_.members.push_back({plan, fitted[1]});
}

Trial ForecastTrainer::trial_of(const Matrix& forecasts, std::size_t target) const {
  Trial trial;
  for (std::size_t cell = target; cell < forecasts.values().size(); cell += model_.outlook.targets()) {
    trial.push_back(std::max(model_.unscaled(forecasts.values()[cell], target), model_.floors[target]));
  }
  return trial;
}

ForecastResult ForecastTrainer::finish(const Context& ctx) && {
  ForecastShape flat = model_.outlook;
  std::ranges::fill(flat.periods, 0);
  const Matrix naive = seasonal_naive_for(model_.outlook)->forecast(rows_, tested_, ctx);
  const Matrix last = seasonal_naive_for(flat)->forecast(rows_, tested_, ctx);
  std::vector<ForecastCheck> checks;
  std::vector<std::string> untested;
  for (std::size_t target = 0; target < flat.targets(); ++target) {
    const Backtest backtest(timeline_.values[target], tested_, flat.horizon);
    ForecastCheck& check = checks.emplace_back();
    std::vector<Trial> trials;
    for (const Matrix& forecasts : backtests_) {
      check.member_errors.push_back(backtest.errors(trials.emplace_back(trial_of(forecasts, target))).mean);
    }
    Backtest::Blend blend = backtest.blend(trials);
    for (std::size_t m = 0; m < trials.size(); ++m) model_.members[m].weights.push_back(blend.weights[m]);
    check.trial = std::move(blend.trial);
    check.blend = backtest.errors(check.trial);
    check.naive = backtest.errors(trial_of(naive, target));
    check.last_reading = backtest.errors(trial_of(last, target));
    check.coverage = backtest.coverage(check.trial, kIntervalShare);
    model_.reaches.push_back(backtest.reach(check.trial, kIntervalShare, tested_.size()));
    if (!std::isnan(check.blend.mean)) continue;
    untested.push_back(model_.spec(target).name);
    std::ranges::fill(model_.reaches.back(), 2 * model_.deviations[target]);
  }
  if (!untested.empty()) {
    ctx.warn(
        fmt::format("The backtest met no reading of {}, so its interval is two deviations.", quoted_list(untested)));
  }
  Forecast forecast = model_.forecast(timeline_, ctx);
  return {std::move(model_), std::move(timeline_), std::move(tested_), std::move(checks), std::move(forecast)};
}

}  // namespace andon
