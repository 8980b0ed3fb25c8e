// Direct forecasts by any regressor: for each target, one fit per run of steps, of the change from the last reading.
#include <algorithm>
#include <cmath>
#include <utility>

#include "methods/forecast/forecaster.hpp"
#include "methods/forecast/helpers.hpp"
#include "methods/supervised/predictor.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr Param<int> kWindow{"window", 24, 1, 512, "A column's own latest readings that are given."};
constexpr Param<int> kFits{"fits", 24, 1, 100, "Most fits per column; later steps of the horizon share one."};
constexpr Param<int> kHelpers{"helpers", 4, 0, 32, "Readings of other columns, chosen by their correlation."};
constexpr Param<int> kExamples{"examples", 4000, 100, 65536, "Most examples in a fit, evenly spread."};
constexpr std::size_t kSeasons = 4;
constexpr std::size_t kSummaries = 9;  // the features besides the window and the helpers
constexpr float kWidest = 1e4;         // deviations

/// The inputs for some steps of one target.
struct Lags {
  std::size_t target = 0;
  std::size_t period = 0;
  std::size_t first_step = 0;
  std::size_t end_step = 0;
  std::size_t window = 0;
  std::vector<Helper> helpers;

  std::size_t size() const { return window + kSummaries + helpers.size(); }

  void fill(MatrixView rows, std::size_t origin, std::size_t step, std::span<float> features) const {
    const float last = rows(origin - 1, target);
    const auto change = [&](std::size_t lag) { return rows(row_before(origin, lag), target) - last; };
    const auto mean_change = [&](std::size_t first, std::size_t spacing, std::size_t count) {
      float sum = 0;
      for (std::size_t k = 0; k < count; ++k) sum += change(first + k * spacing);
      return sum / static_cast<float>(count);
    };
    auto feature = features.begin();
    for (std::size_t lag = 2; lag <= window; ++lag) *feature++ = change(lag);
    const std::size_t same_phase = seasonal_lag(step, period);
    const std::size_t week_back = 7 * period;  // if the period is a day
    for (const float summary :
         {last, mean_change(1, 1, 2 * window), mean_change(1, 4, 2 * window), change(same_phase),
          mean_change(same_phase, period, kSeasons), change(1 + period), mean_change(1 + period, period, kSeasons),
          change(same_phase + week_back - period), change(1 + week_back), static_cast<float>(step - first_step)}) {
      *feature++ = summary;
    }
    for (const auto& [column, lag] : helpers) *feature++ = rows(row_before(origin, lag), column);
  }
};

/// Each a little longer than the one before.
std::vector<Lags> runs_of_steps(const ForecastShape& outlook, const Params& params) {
  std::vector<Lags> runs;
  for (std::size_t target = 0; target < outlook.targets(); ++target) {
    for (std::size_t fit = 1, first = 0; first < outlook.horizon; ++fit) {
      const double even = std::pow(outlook.horizon, static_cast<double>(fit) / params[kFits]);
      const std::size_t end = std::cmp_greater_equal(params[kFits], outlook.horizon)
                                  ? first + 1
                                  : std::max<std::size_t>(first + 1, std::lround(even));
      runs.push_back({target, outlook.periods[target], first, end, static_cast<std::size_t>(params[kWindow])});
      first = end;
    }
  }
  return runs;
}

struct Example {
  std::size_t origin = 0;
  std::size_t step = 0;
};

struct Fit {
  Lags lags;
  std::vector<float> means;  // these two of each feature, then of the change
  std::vector<float> deviations;
  PredictorPtr regressor;

  Matrix features(MatrixView rows, std::span<const Example> examples) const {
    Matrix found(examples.size(), lags.size());
    for (std::size_t i = 0; i < examples.size(); ++i)
      lags.fill(rows, examples[i].origin, examples[i].step, found.row(i));
    return found;
  }

  Matrix standardised(Matrix found) const {
    for (std::size_t i = 0; i < found.rows(); ++i) {
      for (std::size_t j = 0; j < found.cols(); ++j) {
        found(i, j) = std::clamp((found(i, j) - means[j]) / deviations[j], -kWidest, kWidest);
      }
    }
    return found;
  }

  void add_scale(std::span<const double> values) {
    const Moments usual = moments(values);
    means.push_back(static_cast<float>(usual.mean));
    deviations.push_back(usual.deviation > 1e-6 ? static_cast<float>(usual.deviation) : 1);
  }
};

class LaggedForecaster final : public Forecaster {
 public:
  LaggedForecaster(ForecastShape outlook, std::vector<Fit> fits)
      : outlook_(std::move(outlook)), fits_(std::move(fits)) {}

  void save(Writer& out) const override {
    for (const Fit& fit : fits_) {
      Writer part = out.append("fits");
      for (const auto& [column, lag] : fit.lags.helpers) {
        Writer helper = part.append("helpers");
        helper.count("column", column);
        helper.count("lag", lag);
      }
      part.array("means", fit.means);
      part.array("deviations", fit.deviations);
      Writer regressor = part.child("regressor");
      fit.regressor->save(regressor);
    }
  }

  Matrix forecast(MatrixView rows, std::span<const std::size_t> origins, const Context& ctx) const override {
    Matrix future(origins.size(), outlook_.horizon * outlook_.targets());
    parallel_each(ctx, fits_.size(), [&](std::size_t index) {
      const Fit& fit = fits_[index];
      const std::size_t target = fit.lags.target;
      std::vector<Example> examples;
      for (const std::size_t origin : origins) {
        for (std::size_t step = fit.lags.first_step; step < fit.lags.end_step; ++step)
          examples.push_back({origin, step});
      }
      const Matrix changes = fit.regressor->predict(fit.standardised(fit.features(rows, examples)), ctx);
      for (std::size_t i = 0; i < examples.size(); ++i) {
        future(i / (fit.lags.end_step - fit.lags.first_step), examples[i].step * outlook_.targets() + target) =
            rows(examples[i].origin - 1, target) + fit.means.back() + fit.deviations.back() * changes(i, 0);
      }
    });
    return future;
  }

 private:
  ForecastShape outlook_;
  std::vector<Fit> fits_;
};

constexpr Forecasting kPartOfAForecaster;

}  // namespace

ForecasterPtr LaggedRegressor::fit(const History& history, const Context& ctx) const {
  const MatrixView rows = history.rows;
  try {
    require_at_most(kWindow, lag_params[kWindow], history.origins.size() / 4, "the history");
  } catch (RepairableError& error) {
    error.method = "lags";
    throw;
  }
  const auto usable = std::span(
      std::ranges::lower_bound(history.origins, history.origins.front() + lag_params[kWindow]), history.origins.end());
  const std::vector<Lags> runs = runs_of_steps(history.outlook, lag_params);
  std::vector<Fit> fits(runs.size());
  parallel_task(ctx, "Fitting " + std::string(regressor.name), fits.size(), [&](std::size_t index) {
    Fit& fit = fits[index] = {runs[index]};
    const Lags& lags = fit.lags;
    Random random(ctx.seed, index);
    std::vector<Example> examples(std::min<std::size_t>(usable.size(), lag_params[kExamples]));
    std::vector<std::size_t> origins;
    std::vector<double> changes;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const std::size_t first = i * usable.size() / examples.size();
      const std::size_t origin = usable[first + random.below((i + 1) * usable.size() / examples.size() - first)];
      examples[i] = {origin, lags.first_step + random.below(lags.end_step - lags.first_step)};
      origins.push_back(origin);
      changes.push_back(rows(origin + examples[i].step, lags.target) - rows(origin - 1, lags.target));
    }
    fit.lags.helpers = helpers_for(rows, lags.target, lags.window, origins, changes, lag_params[kHelpers]);
    Matrix features = fit.features(rows, examples);
    for (std::size_t j = 0; j < features.cols(); ++j) fit.add_scale(column_of(features, j));
    fit.add_scale(changes);
    Training training{fit.standardised(std::move(features))};
    for (const double change : changes) {
      training.answers.push_back((static_cast<float>(change) - fit.means.back()) / fit.deviations.back());
    }
    const Context quiet{.seed = ctx.seed, .threads = ctx.threads, .cancelled = ctx.cancelled};
    fit.regressor = std::static_pointer_cast<const Predictor>(regressor.fit(training, params, quiet));
  });
  return std::make_shared<LaggedForecaster>(history.outlook, std::move(fits));
}

ForecasterPtr LaggedRegressor::load(const Reader& in, const ForecastShape& outlook) const {
  const std::vector<Lags> runs = runs_of_steps(outlook, lag_params);
  const std::vector<Reader> parts = in.list("fits");
  Reader::require(parts.size() == runs.size(), "fits");
  std::vector<Fit> fits;
  for (const Reader& part : parts) {
    Fit& fit = fits.emplace_back(Fit{runs[fits.size()]});
    for (const Reader& helper : part.list("helpers")) {
      fit.lags.helpers.push_back({helper.count("column", outlook.columns - 1), helper.count("lag")});
      Reader::require(fit.lags.helpers.back().lag > 0, "lag");
    }
    fit.means = part.array<float>("means", fit.lags.size() + 1);
    fit.deviations = part.array<float>("deviations", fit.lags.size() + 1);
    fit.regressor =
        std::static_pointer_cast<const Predictor>(regressor.load(part.child("regressor"), params, fit.lags.size()));
  }
  return std::make_shared<LaggedForecaster>(outlook, std::move(fits));
}

Cost LaggedRegressor::cost(Shape shape) const {
  const double features = lag_params[kWindow] + kSummaries + lag_params[kHelpers];
  const double examples = std::min<double>(shape.rows, lag_params[kExamples]);
  const double candidates =
      std::min(std::max<double>(kMostHelperCandidates, shape.cols), (shape.cols - 1) * lag_params[kWindow]);
  const Cost each = regressor.cost({examples, features}, params);
  return {.fit = shape.targets * std::min<double>(shape.horizon, lag_params[kFits]) *
                 (each.fit + examples * (20 * features + 5 * candidates)),
          .per_row = shape.targets * shape.horizon * (each.per_row + 10 * features)};
}

namespace methods::lagged_regressor {

Method lags() {
  return {.name = "lags",
          .role = Role::features,
          .summary = "For a forecast by a regressor: recent and seasonal readings, and telling ones of other columns.",
          .series_only = true,
          .params = {kWindow, kFits, kHelpers, kExamples},
          .forecasting = &kPartOfAForecaster};
}

}  // namespace methods::lagged_regressor
}  // namespace andon
