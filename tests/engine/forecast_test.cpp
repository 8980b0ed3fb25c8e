#include <rapidcheck.h>

#include <numbers>
#include <numeric>

#include "data/time.hpp"
#include "engine/model_file.hpp"
#include "methods/fitting.hpp"
#include "tasks/forecast/forecast_trainer.hpp"

namespace andon::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr double kHour = 3600;

Table hourly(const Matrix& rows) {
  Table table{.schema = {.time = TimeSpec{"time"}}, .values = std::vector<std::vector<double>>(rows.cols())};
  for (std::size_t j = 0; j < rows.cols(); ++j)
    table.schema.columns.push_back({std::string(1, static_cast<char>('a' + j))});
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    table.row_numbers.push_back(i + 1);
    table.times.push_back(kHour * static_cast<double>(i));
    for (std::size_t j = 0; j < rows.cols(); ++j) table.values[j].push_back(rows(i, j));
  }
  return table;
}

double wave(std::size_t i, double period) { return std::sin(2 * std::numbers::pi * static_cast<double>(i) / period); }

Table noisy_days(std::size_t rows, std::uint64_t seed = 1) {
  Random random(seed);
  return hourly(matrix_of(
      rows, 2, [&](std::size_t i, std::size_t j) { return 10 + wave(i + 5 * j, 24) + 0.2 * random.normal(); }));
}

Plan forecast_plan(std::string_view method, Params params = {}) {
  return validated({.detector = {std::string(method), std::move(params)}}, Kind::series, Role::forecaster);
}

ForecastResult forecast_with(const Plan& plan, const Table& table, std::size_t horizon,
                             const std::vector<std::string>& targets = {}, const Context& ctx = {}) {
  ForecastTrainer trainer(table, targets, horizon, ctx);
  trainer.add(plan, ctx);
  return std::move(trainer).finish(ctx);
}

template <class Check>
void for_each_forecaster(Check check) {
  for (const Method& method : every_method()) {
    SCOPED_TRACE(std::string(method.name));
    if (method.plays(Role::forecaster) && is_at_hand(method)) check(method);
  }
}

TEST(EveryForecaster, BeatsTheLastReadingOnACycle) {
  for_each_forecaster([](const Method& method) {
    Plan plan = forecast_plan(method.name, method.deep ? Params{{{"steps", 80}}} : Params());
    if (method.role == Role::predictor) plan.features.params.values["fits"] = 2;
    const ForecastCheck check = forecast_with(plan, noisy_days(400), 6, {"a"}).checks[0];
    EXPECT_LT(check.blend.mean, 0.6 * check.last_reading.mean);
  });
}

TEST(EveryForecaster, IgnoresLaterRowsAndGivesTheSameOnOtherThreadsAndAfterLoading) {
  for_each_forecaster([](const Method& method) {
    const Plan plan = forecast_plan(method.name, method.deep ? Params{{{"steps", 10}}} : Params());
    const Table table = noisy_days(170);
    const ForecastResult found = forecast_with(plan, table, 2, {}, {.threads = 1});
    const std::string bytes = serialise(found.model);
    EXPECT_TRUE(bytes == serialise(forecast_with(plan, table, 2, {}, {.threads = 3}).model));
    unseal(bytes, "", [&](const Reader& in) {
      const ForecastModel loaded = forecast_model_in(in);
      EXPECT_EQ(loaded.forecast(loaded.timeline(table), {}).targets[1].upper, found.forecast.targets[1].upper);
    });
    const Matrix rows = found.model.scaled(found.timeline);
    const Forecaster& forecaster = *found.model.members[0].forecaster;
    const std::vector<std::size_t> origins{1, 5, 100};
    const Matrix together = forecaster.forecast(rows, origins, {});
    for (std::size_t i = 0; i < origins.size(); ++i) {
      Matrix known(rows.view().slice(0, origins[i]));
      known.append(matrix_of(5, 2, [](auto, auto) { return NAN; }));
      EXPECT_TRUE(agree(forecaster.forecast(known, std::span(origins).subspan(i, 1), {}),
                        together.view().slice(i, i + 1), 1e-4, 1));
    }
  });
}

TEST(Forecast, TheNaiveOneRepeatsTheLastPeriod) {
  const Table table = noisy_days(240);
  const ForecastResult found = forecast_with(forecast_plan("naive"), table, 30);
  EXPECT_THAT(found.model.outlook.periods, ElementsAre(24, 24));
  for (std::size_t step = 0; step < 30; ++step) {
    EXPECT_NEAR(found.forecast.targets[1].forecast[step], table.values[1][216 + step % 24], 1e-5);
    EXPECT_EQ(found.forecast.times[step], kHour * static_cast<double>(240 + step));
  }
  EXPECT_EQ(found.checks[0].blend.mean, found.checks[0].naive.mean);
}

TEST(Forecast, ARegressorContinuesATrendWithACycle) {
  const auto value = [](std::size_t i, auto) { return 0.05 * static_cast<double>(i) + wave(i, 17); };
  const ForecastResult found = forecast_with(forecast_plan("ridge"), hourly(matrix_of(600, 1, value)), 20);
  EXPECT_EQ(found.model.outlook.periods[0], 17);
  for (std::size_t step = 0; step < 20; ++step)
    EXPECT_NEAR(found.forecast.targets[0].forecast[step], value(600 + step, 0), 0.02);
}

TEST(Forecast, ARegressorFindsTheSensorThatMovesFirst) {
  Random random(1);
  Matrix rows = noise(500, 3, random);
  for (std::size_t i = 7; i < 500; ++i) rows(i, 2) = rows(i - 7, 1);
  const ForecastResult found = forecast_with(forecast_plan("ridge"), hourly(rows), 9, {"C"});
  EXPECT_EQ(found.model.outlook.periods[0], 0);
  for (std::size_t step = 0; step < 7; ++step)
    EXPECT_NEAR(found.forecast.targets[0].forecast[step], rows(493 + step, 1), 0.05);
  EXPECT_GT(found.checks[0].blend.by_step[7], 0.6);
}

TEST(Forecast, IntervalsHoldTheirShareOfNewReadings) {
  const ForecastModel model = forecast_with(forecast_plan("ridge"), noisy_days(2000), 12, {"a"}).model;
  const Table later = noisy_days(1500, 2);
  double inside = 0;
  for (std::size_t origin = 300; origin < 1500; origin += 12) {
    const TargetForecast course = model.forecast(model.timeline(later.slice(0, origin)), {}).targets[0];
    for (std::size_t step = 0; step < 12; ++step) {
      const double reading = later.values[0][origin + step];
      inside += reading >= course.lower[step] && reading <= course.upper[step] ? 1 : 0;
    }
  }
  EXPECT_NEAR(inside / 1200, kIntervalShare, 0.04);
}

TEST(Backtest, NoBlendDrawsOnALaterReading) {
  EXPECT_TRUE(rc::check([](std::uint16_t seed) {
    Random random(seed);
    const auto drawn = [&](std::size_t count) { return column_of(noise(count, 1, random), 0); };
    std::vector<double> readings = drawn(30);
    const std::vector<std::size_t> origins{3, 4, 9, 15, 20};
    const std::vector<Trial> trials{drawn(40), drawn(40)};
    const Trial before = Backtest(readings, origins, 8).blend(trials).trial;
    const std::size_t cut = random.below(5);
    for (double& reading : std::span(readings).subspan(origins[cut])) reading += 100;
    const Trial after = Backtest(readings, origins, 8).blend(trials).trial;
    RC_ASSERT(std::ranges::equal(std::span(before).first(8 * cut + 8), std::span(after).first(8 * cut + 8)));
  }));
}

TEST(Backtest, CountsReadingsOnlyAndFavoursTheBetterTrial) {
  const std::vector<double> readings{0, 1, NAN, 3};
  const std::vector<std::size_t> origins{1, 2};
  const Backtest backtest(readings, origins, 2);
  const std::vector<Trial> trials{{2, 50, 50, 6}, {3, 0, 0, 9}};
  EXPECT_EQ(backtest.errors(trials[0]).mean, 2);
  EXPECT_THAT(backtest.errors(trials[0]).by_step, ElementsAre(1, 3));
  EXPECT_THAT(backtest.blend(trials).weights, Pointwise(DoubleNear(1e-9), {256.0 / 257, 1.0 / 257}));
}

TEST(Timeline, PutsUnevenRowsOnEvenSteps) {
  Table table = hourly(matrix_of(7, 1, [](std::size_t i, auto) { return i == 6 ? NAN : static_cast<float>(i); }));
  table.times = {0, 61, 119, 121, 300, 360, 420};
  const Timeline timeline(table, std::vector<std::size_t>{0}, {60});
  const auto gap = ::testing::IsNan();
  EXPECT_THAT(timeline.values[0], ElementsAre(0, 1, 3, gap, gap, 4, 5));
  EXPECT_EQ(timeline.time_of(7), 420);
}

TEST(Timeline, FollowsCalendarMonths) {
  Table table = hourly(Matrix(14, 1));
  for (int month = 0; month < 14; ++month) table.times[month] = months_after(30 * 24 * kHour, month);
  const Timeline timeline(table, std::vector<std::size_t>{0}, Spacing::of(table));
  EXPECT_EQ(timeline.steps(), 14);
  EXPECT_EQ(format_time(timeline.time_of(13), Clock::calendar), "1971-02-28 00:00:00");
  EXPECT_EQ(format_time(timeline.time_of(14), Clock::calendar), "1971-03-31 00:00:00");
}

}  // namespace
}  // namespace andon::testing
