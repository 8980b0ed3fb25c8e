// The whole loop, on generated data with known faults.
#include "agents/request.hpp"

#include <set>

#include "agents/healthy_range.hpp"
#include "engine/detector_model.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"
#include "tasks/task.hpp"

namespace andon::testing {
namespace {

RunResult run_on(const Table& table, RunRequest request, const Context& ctx = {}) {
  const TempFolder folder;
  request.data = folder.write("data.csv", to_csv(table));
  return run(request, ctx);
}

/// Among the scored rows from `begin` to `end`.
double alarm_share(const RunResult& result, std::size_t begin, std::size_t end) {
  const auto alarms = std::span(result.scores.alarm).subspan(begin, end - begin);
  return static_cast<double>(std::ranges::count(alarms, 1)) / static_cast<double>(alarms.size());
}

TEST(Run, ThreeTasksGiveThreeShortlistsForOneFile) {
  std::set<std::set<std::string>> shortlists;
  for (const char* task : {"Water pump; find blockages", "Rolling bearing vibration", "Heat exchanger fouling"}) {
    std::set<std::string> plans;
    const RunResult result = run_on(noise(400, 4, 1), {.healthy = "300", .task = task, .kind = Kind::series});
    for (const Member& member : result.model->members) plans.insert(describe(member.plan));
    EXPECT_EQ(result.candidates.size(), 10);
    shortlists.insert(plans);
  }
  EXPECT_EQ(shortlists.size(), 3);
}

TEST(Run, FindsNothingInNoise) {
  for (const Kind kind : {Kind::table, Kind::series}) {
    for (const auto& healthy : {std::optional<std::string>("800"), std::optional<std::string>()}) {
      const RunResult result = run_on(noise(1600, 5, 3), {.healthy = healthy, .kind = kind});
      EXPECT_FALSE(result.verdict.found);
      EXPECT_LT(alarm_share(result, 0, result.scores.size()), 0.025);
    }
  }
}

TEST(Run, DatesAndBlamesAShiftWithOrWithoutHealthyRows) {
  Table table = noise(1500, 5, 1);
  shift(table, 3, 1000, 1200, 4);
  for (const auto& healthy : {std::optional<std::string>("600"), std::optional<std::string>()}) {
    const RunResult result = run_on(table, {.healthy = healthy, .kind = Kind::series});
    const Event& event = *std::ranges::max_element(result.events, {}, &Event::alarms);
    EXPECT_TRUE(event.beyond_chance);
    EXPECT_NEAR(static_cast<double>(event.start.row_number), 1003, 3);
    EXPECT_NEAR(static_cast<double>(event.end.row_number), 1215, 15);
    EXPECT_EQ(event.leading[0].column, 3);
    EXPECT_GT(event.leading[0].share, 0.8);
    EXPECT_LT(result.profile.columns[3].band_high, 3.5);
  }
}

TEST(Run, FaultsThatResembleEachOtherDoNotHideInAnUnlabelledTable) {
  Table table = noise(1000, 5, 1);
  for (std::size_t row = 0; row < 80; ++row) {
    for (auto& column : table.values) column[row] = 5 + 0.05 * column[row];
  }
  const RunResult result = run_on(table, {.kind = Kind::table});
  EXPECT_EQ(alarm_share(result, 0, 80), 1);
  EXPECT_LT(alarm_share(result, 80, 1000), 0.02);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("set aside")));
}

TEST(Run, OneBrokenRelationAmongManyColumnsShowsInAnUnlabelledTable) {
  Table table = noise(3000, 20, 1);
  for (std::size_t row = 0; row < 3000; ++row) {
    for (std::size_t c = 1; c < 20; ++c) table.values[c][row] += 4 * table.values[0][row];
  }
  shift(table, 7, 0, 60, 9);
  const RunResult result = run_on(table, {.kind = Kind::table});
  EXPECT_TRUE(result.verdict.found);
  EXPECT_GT(alarm_share(result, 0, 60), 0.9);
  EXPECT_EQ(result.verdict.leading.at(0).column, 7);
}

TEST(Run, AWanderingSensorIsQuietUntilItRampsFarAway) {
  Table table = noise(4000, 3, 1);
  std::vector<double>& temperature = table.values[0];
  for (std::size_t row = 0; row < 4000; ++row) {
    const auto at = static_cast<double>(row);
    temperature[row] = 0.05 * temperature[row] + std::sin(at / 900) + std::max(0.0, at - 2500) / 100;
  }
  const RunResult result = run_on(table, {.healthy = "500", .kind = Kind::series});
  EXPECT_LT(alarm_share(result, 0, 2000), 0.02);
  EXPECT_GT(alarm_share(result, 3000, 3500), 0.95);
  EXPECT_EQ(result.scores.cause.back(), 0);
}

TEST(Run, AGrossSpikeIsAFindingHoweverShortAndSlowTheHistory) {
  for (const std::uint64_t seed : {1, 2, 3, 4}) {
    Table table = noise(400, 4, seed);
    for (auto& column : table.values) {
      for (std::size_t row = 1; row < 400; ++row) column[row] += 0.9 * column[row - 1];
    }
    shift(table, 2, 300, 301, 40);
    const RunResult result = run_on(table, {.healthy = "240"});
    EXPECT_TRUE(result.verdict.found) << seed;
    EXPECT_EQ(result.scores.alarm[60], 1);
    EXPECT_EQ(result.scores.cause[60], 2);
  }
}

TEST(Run, FindsASensorThatSlowlyPartsFromTheLoadItFollows) {
  Table table = noise(3000, 4, 1);
  for (std::size_t row = 0; row < 3000; ++row) {
    for (auto& column : table.values) column[row] = 0.05 * column[row] + std::sin(static_cast<double>(row) / 150);
    table.values[2][row] -= std::clamp((static_cast<double>(row) - 2200) / 1000, 0.0, 0.5);
  }
  const RunResult result = run_on(table, {.healthy = "1500"});
  EXPECT_LT(alarm_share(result, 0, 700), 0.02);
  EXPECT_GT(alarm_share(result, 1200, 1500), 0.95);
  EXPECT_EQ(result.verdict.leading.at(0).column, 2);
}

TEST(Run, AOneOffGlitchAmongTheHealthyRowsHidesNoFault) {
  for (const Kind kind : {Kind::table, Kind::series}) {
    Table table = noise(1000, 3, 1);
    shift(table, 1, 99, 100, 900);
    shift(table, 1, 900, 950, 8);
    const RunResult result = run_on(table, {.healthy = "600", .kind = kind});
    EXPECT_GT(alarm_share(result, 300, 350), 0.9);
    EXPECT_THAT(result.warnings, Contains(AllOf(HasSubstr("'c1'"), HasSubstr("row 100"), HasSubstr("left out"))));
  }
}

TEST(Run, RoutineShutdownsNeitherAlarmNorHideAFault) {
  Table table = noise(6000, 4, 1);
  for (std::size_t row = 0; row < 6000; ++row) {
    for (auto& column : table.values) column[row] = row % 1000 < 700 ? 60 + column[row] : 0.1 * column[row];
  }
  EXPECT_FALSE(run_on(table, {}).verdict.found);
  shift(table, 2, 4200, 4300, -7);
  const RunResult result = run_on(table, {.healthy = "3000"});
  EXPECT_TRUE(result.verdict.found);
  EXPECT_GT(alarm_share(result, 1200, 1300), 0.9);
  EXPECT_LT(alarm_share(result, 1400, 3000), 0.02);
  EXPECT_EQ(result.verdict.leading.at(0).column, 2);
}

TEST(Run, NamesSensorsThatStickOrDieInTheScoredRows) {
  Table table = noise(1500, 4, 1);
  std::fill_n(table.values[1].begin() + 1200, 200, 0.1);
  std::fill_n(table.values[3].begin() + 1200, 300, NAN);
  const RunResult result = run_on(table, {.healthy = "1000", .kind = Kind::series});
  EXPECT_THAT(result.verdict.unwatched, ElementsAre(1, 3));
  EXPECT_THAT(result.warnings, Contains(HasSubstr("'c1' gave no new reading for 200 rows, up to row 1400")));
}

TEST(Run, HoldsTheRateWithMoreColumnsThanRows) {
  for (const char* method : {"cross_prediction", "residual_ewma", "var", "window_knn"}) {
    const RunResult result = run_on(noise(260, 150, 1), {.healthy = "60", .kind = Kind::series, .method = method});
    EXPECT_LT(alarm_share(result, 0, 200), 0.04) << method;
  }
  const RunResult result =
      run_on(noise(260, 150, 1), {.healthy = "60", .kind = Kind::table, .method = "cross_prediction"});
  EXPECT_LT(alarm_share(result, 0, 200), 0.04);
}

TEST(Run, LabelsAffectNothingButTheMetrics) {
  Table table = noise(600, 3, 1);
  shift(table, 0, 550, 600, 9);
  const RunResult unlabelled = run_on(table, {.healthy = "400", .kind = Kind::table});
  std::vector<double> truth(550);
  truth.resize(600, 1);
  add_column(table, {.name = "truth"}, truth);
  const RunResult labelled = run_on(table, {.healthy = "400", .read = {.label = "truth"}, .kind = Kind::table});
  EXPECT_EQ(labelled.scores.score, unlabelled.scores.score);
  EXPECT_FALSE(unlabelled.metrics);
  EXPECT_EQ(labelled.metrics.value().auroc, 1);
}

TEST(Run, SaysWhenTheHistoryIsTooShortForTheRate) {
  const auto warnings = [](double rate) {
    return run_on(noise(400, 2, 1), {.healthy = "300", .false_alarm_rate = rate}).warnings;
  };
  EXPECT_THAT(warnings(0.01), IsEmpty());
  EXPECT_THAT(warnings(0.001), ElementsAre(HasSubstr("too few to confirm a false-alarm rate of 0.1%")));
}

TEST(Run, ReportsProgressAndStopsWhenCancelled) {
  std::set<std::string> tasks;
  const Context ctx{.on_progress = [&](std::string_view task, double /*fraction*/) { tasks.emplace(task); },
                    .cancelled = [&] { return tasks.contains("Fitting"); }};
  EXPECT_THAT(refusal([&] { run_on(noise(400, 2, 1), {}, ctx); }), HasSubstr("Stopped"));
  EXPECT_THAT(tasks, AllOf(Contains("Measuring"), Not(Contains("Scoring"))));
}

std::vector<std::size_t> healthy_in(const char* range, const Table& table) {
  return healthy_rows({.healthy = range}, table, {});
}

TEST(HealthyRange, TakesCountsRowsAndTimes) {
  Table table = noise(10, 1, 1);
  EXPECT_THAT(healthy_in("2", table), ElementsAre(0, 1));
  EXPECT_THAT(healthy_in("3..4", table), ElementsAre(2, 3));
  EXPECT_THAT(healthy_in("9..", table), ElementsAre(8, 9));
  EXPECT_THAT(refusal([&] { healthy_in("10", table); }), HasSubstr("leaves no rows"));
  EXPECT_THAT(refusal([&] { healthy_in("-3", table); }), HasSubstr("not a number of rows"));
  add_times(table, 12 * 3600);
  table.schema.time->clock = Clock::calendar;
  EXPECT_THAT(healthy_in("1970-01-02..1970-01-02", table), ElementsAre(2, 3));
  EXPECT_THAT(healthy_in("..1970-01-01 12:00", table), ElementsAre(0, 1));
  EXPECT_THAT(refusal([&] { healthy_in("2024-01-01..", table); }), HasSubstr("from 1970-01-01 00:00:00"));
}

}  // namespace
}  // namespace andon::testing
