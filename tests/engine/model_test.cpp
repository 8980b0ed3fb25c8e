// Fitting, scoring and saving whole models.
#include <rapidcheck.h>

#include "core/hash.hpp"
#include "engine/findings.hpp"
#include "engine/model_file.hpp"
#include "engine/screening.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::testing {
namespace {

DetectorModel parse_detector(std::string_view bytes, const std::string& name) {
  return *fitted_in<DetectionModel>(*andon::parse_model(bytes, name, {}, {}));
}

constexpr const char* kTablePlans = R"([{"prepare": ["impute_nearest"], "detector": "knn"},
                                        {"prepare": ["impute_linear"], "detector": "cross_prediction"}])";
constexpr const char* kSeriesPlans = R"([
    {"prepare": ["impute_last", "follow_drift"], "detector": "var", "smoothing": "moving_average"},
    {"prepare": ["impute_last", "follow_drift"], "detector": "window_knn"},
    {"features": "window_stats", "detector": "iforest"}, {"detector": "residual_ewma"}])";

CrossFitted fit(const Table& healthy, Kind kind, const Context& ctx = {}) {
  Trainer trainer(healthy, first_rows(healthy.rows()), kind, ctx);
  for (const Plan& plan : parse_plans(kind == Kind::table ? kTablePlans : kSeriesPlans)) {
    trainer.add(validated(plan, kind), ctx);
  }
  return std::move(trainer).finish(0.01);
}

Scores score(const DetectorModel& model, const Table& table, const Context& ctx = {}) {
  ModelState state = model.start();
  return model.score(table, 0, table.rows(), state, ctx).scores;
}

double alarm_share(const Scores& scores) {
  return static_cast<double>(std::ranges::count(scores.alarm, 1)) / static_cast<double>(scores.size());
}

/// Noise with gaps, a category, a counter, times, a pause and a routine switch.
Table untidy(std::size_t rows, std::uint64_t seed) {
  Table table = noise(rows, 3, seed);
  Random random(seed, 1);
  std::vector<double> modes(rows);
  std::vector<double> totals(rows);
  for (std::size_t row = 1; row < rows; ++row) {
    modes[row] = static_cast<double>(random.below(2));
    totals[row] = totals[row - 1] + 1 + random.uniform();
    table.values[2][row] += table.values[2][row - 1];
    table.values[0][row] += row % 140 < 70 ? 0 : 50;
    if (random.below(20) == 0) table.values[1][row] = NAN;
  }
  add_column(table, {.name = "mode", .type = ColumnType::category, .levels = {"a", "b"}}, modes);
  add_column(table, {.name = "total", .type = ColumnType::counter}, totals);
  add_times(table);
  for (std::size_t row = rows / 2; row < rows; ++row) table.times[row] += 1e6;
  return table;
}

TEST(DetectorModel, ScoresAlikeInAnyBatchesWithItsStateSavedBetweenThem) {
  for (const Kind kind : {Kind::table, Kind::series}) {
    const DetectorModel model = fit(untidy(300, 1), kind).model;
    const DetectorModel loaded = parse_detector(serialise(model), "m");
    const Table table = untidy(90, 2);
    const Scores whole = score(model, table);
    EXPECT_TRUE(rc::check([&] {
      const auto batch = *rc::gen::inRange<std::size_t>(1, 40);
      ModelState state = loaded.start();
      Scores pieces;
      for (std::size_t begin = 0; begin < table.rows(); begin += batch) {
        const Table chunk = table.slice(begin, std::min(begin + batch, table.rows()));
        pieces.append(loaded.score(chunk, 0, chunk.rows(), state, {.threads = 1}).scores);
        Writer saved;
        state.save(saved);
        state = loaded.load_state(Reader(saved.serialise()));
      }
      for (std::size_t i = 0; i < whole.size(); ++i) {
        RC_ASSERT(std::abs(pieces.score[i] - whole.score[i]) <= 1e-4 * whole.score[i]);
      }
      RC_ASSERT(pieces.cause == whole.cause);
    }));
  }
}

TEST(DetectorModel, DoesNotDependOnTheThreadCount) {
  for (const Kind kind : {Kind::table, Kind::series}) {
    EXPECT_EQ(sha256(serialise(fit(untidy(500, 1), kind, {.threads = 1}).model)),
              sha256(serialise(fit(untidy(500, 1), kind, {.threads = 3}).model)));
  }
}

TEST(DetectorModel, StartsASeriesAfreshAfterAPause) {
  const DetectorModel model = fit(untidy(300, 1), Kind::series).model;
  const Table table = untidy(100, 2);
  EXPECT_EQ(score(model, table).score[55], score(model, table.slice(50, 100)).score[5]);
}

TEST(DetectorModel, HoldsTheFalseAlarmRateOnNewHealthyRows) {
  EXPECT_NEAR(alarm_share(score(fit(noise(3000, 5, 1), Kind::table).model, noise(10000, 5, 2))), 0.01, 0.005);
  EXPECT_LT(alarm_share(score(fit(noise(2000, 5, 1), Kind::series).model, noise(10000, 5, 2))), 0.015);
}

TEST(DetectorModel, KeepsPrecisionUnderAHugeOffsetAndAtAnyMagnitude) {
  const Table healthy = noise(300, 3, 1);
  Table test = noise(50, 3, 2);
  shift(test, 1, 7, 8, 12);
  const Scores plain = score(fit(healthy, Kind::table).model, test);
  ASSERT_EQ(plain.alarm[7], 1);
  for (const auto& [offset, factor] : {std::pair{1e10, 1.0}, {0.0, 1e-20}, {0.0, 1e25}}) {
    std::array moved{healthy, test};
    for (Table& table : moved) {
      for (double& value : table.values[1]) value = offset + factor * value;
    }
    const Scores scores = score(fit(moved[0], Kind::table).model, moved[1]);
    EXPECT_THAT(scores.score, ::testing::Pointwise(::testing::FloatNear(0.01F), plain.score)) << factor;
    EXPECT_EQ(scores.cause[7], 1);
  }
}

TEST(DetectorModel, WorseFaultsScoreHigherUpToTheLargestNumbers) {
  const DetectorModel model = fit(noise(300, 3, 1), Kind::table).model;
  Table test = noise(5, 3, 2);
  test.values[2] = {10, 100, 1e6, 1e20, 1e300};
  const Scores scores = score(model, test);
  for (std::size_t i = 1; i < scores.size(); ++i) EXPECT_GT(scores.score[i], scores.score[i - 1]);
  EXPECT_TRUE(std::isfinite(scores.score.back()));
  EXPECT_THAT(scores.cause, ::testing::Each(2));
}

TEST(DetectorModel, AGapBreaksNoRelationButAWrongValueDoes) {
  std::array tables{noise(1000, 3, 1), noise(300, 3, 2)};
  for (Table& table : tables) {
    for (std::size_t row = 0; row < table.rows(); ++row)
      table.values[1][row] = table.values[0][row] + 0.1 * table.values[1][row];
  }
  const DetectorModel model = fit(tables[0], Kind::table).model;
  Table& test = tables[1];
  test.values[0][0] = 1;
  std::ranges::fill(test.values[1], NAN);
  EXPECT_LT(alarm_share(score(model, test)), 0.03);
  test.values[1][0] = -1;
  EXPECT_EQ(score(model, test).alarm[0], 1);
}

TEST(DetectorModel, ARowWithoutReadingsIsNeverCalledHealthy) {
  Table test = noise(60, 2, 2);
  for (auto& column : test.values) std::fill_n(column.begin() + 10, 20, NAN);
  const Scores table = score(fit(noise(300, 2, 1), Kind::table).model, test);
  EXPECT_FALSE(table.judged(10));
  EXPECT_EQ(table.alarm[10], 1);
  const Scores series = score(fit(noise(300, 2, 1), Kind::series).model, test);
  EXPECT_TRUE(series.judged(19));
  EXPECT_FALSE(series.judged(20));
  EXPECT_TRUE(series.judged(30));
}

TEST(DetectorModel, ACategoryAloneIsNoReading) {
  Table test = untidy(20, 2);
  for (std::size_t column = 0; column < 3; ++column) test.values[column][4] = NAN;
  EXPECT_FALSE(score(fit(untidy(300, 1), Kind::table).model, test).judged(4));
}

TEST(DetectorModel, WarnsOfRowsAtAnotherInterval) {
  Table healthy = noise(300, 2, 1);
  add_times(healthy, 60);
  const DetectorModel model = fit(healthy, Kind::series).model;
  for (const auto& [step, words] : {std::pair{3600, "further apart"}, {1, "closer together"}}) {
    Table test = noise(50, 2, 2);
    add_times(test, step);
    InputWatch watch(model);
    watch.add(test, 0, replay(model, test, {}));
    std::vector<std::string> warnings;
    Verdict verdict;
    watch.finish(verdict, collecting(warnings));
    EXPECT_FALSE(verdict.is_clear());
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(words)));
  }
}

TEST(DetectorModel, ANewLevelAlarmsUnlessLevelsComeAndGo) {
  for (const bool lots : {false, true}) {
    Table healthy = noise(300, 2, 1);
    std::vector<double> levels(300);
    for (std::size_t row = 0; row < 300; ++row) levels[row] = static_cast<double>(lots ? row / 100 : row % 3);
    add_column(healthy, {.name = "lot", .type = ColumnType::category, .levels = {"a", "b", "c"}}, levels);
    Table test = healthy.slice(0, 100);
    test.schema.columns[2].levels.emplace_back("d");
    std::ranges::fill(test.values[2], 3);

    const DetectorModel model = fit(healthy, Kind::table).model;
    ModelState state = model.start();
    Findings findings(model);
    findings.add(test, 0, model.score(test, 0, 100, state, {}));
    std::vector<std::string> warnings;
    EXPECT_EQ(findings.finish(collecting(warnings)).found, !lots);
    EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("'lot'"), HasSubstr("'d'"), HasSubstr("100 rows"))));
  }
}

TEST(DetectorModel, FittedRowsAreScoredWithoutTheirOwnHelp) {
  const Table healthy = noise(1000, 8, 1);
  const CrossFitted fitted = fit(healthy, Kind::table);
  ModelState state = fitted.model.start();
  const Scores held_out = fitted.score_out_of_fold(healthy, 0, 1000, state, {}).scores;
  const auto mean = [](const Scores& scores) {
    return std::accumulate(scores.score.begin(), scores.score.end(), 0.0) / 1000;
  };
  EXPECT_NEAR(mean(held_out), 1 / std::numbers::ln10, 0.02);  // the mean of -log10 of a uniform chance
  EXPECT_LT(mean(score(fitted.model, healthy)), 0.3);
}

TEST(FittingRows, SampleALongSeriesInStretches) {
  const std::vector<std::size_t> rows = fitting_rows(noise(200000, 1, 1), first_rows(200000), Kind::series, "f", {});
  EXPECT_EQ(rows.size(), 65536);
  EXPECT_TRUE(std::ranges::is_sorted(rows));
  EXPECT_EQ(rows[1023], rows[0] + 1023);
  EXPECT_GT(rows.back(), 196000);
}

TEST(FittingRows, SampleWholeDaysOfEveryMonthAndWeekdayAndARareMode) {
  constexpr std::size_t kDay = 1440;
  Table table = noise(364 * kDay, 2, 1);
  add_times(table);
  table.schema.time->clock = Clock::calendar;
  const auto is_cleaning = [](std::size_t row) { return row / kDay % 120 == 50 && row % kDay < 600; };
  for (std::size_t row = 0; row < table.rows(); ++row) {
    table.times[row] = 60.0 * row;
    table.values[1][row] += is_cleaning(row) ? 12 : 0;
  }
  const std::vector<std::size_t> rows = fitting_rows(table, first_rows(table.rows()), Kind::series, "f", {});
  EXPECT_THAT(rows.size(), ::testing::AllOf(::testing::Gt(63000), ::testing::Le(65536)));
  EXPECT_GE(std::ranges::count_if(rows, is_cleaning), 500);
  std::vector<std::size_t> by_day(364);
  for (const std::size_t row : rows) ++by_day[row / kDay];
  std::vector<std::size_t> by_month(13);
  std::vector<std::size_t> by_weekday(7);
  for (std::size_t day = 0; day < by_day.size(); ++day) {
    by_month[day / 28] += by_day[day] / kDay;
    by_weekday[day % 7] += by_day[day] / kDay;
  }
  EXPECT_GE(std::ranges::min(by_month), 2);
  EXPECT_GE(std::ranges::min(by_weekday), 4);
}

TEST(Screening, SetsAsideFaultsButNeitherNoiseNorAnOperatingMode) {
  const auto kept = [](const Table& table, Kind kind) {
    return without_gross_faults(table, first_rows(1000), kind, {});
  };
  for (const Kind kind : {Kind::table, Kind::series}) {
    Table table = noise(1000, 4, 1);
    EXPECT_EQ(kept(table, kind).size(), 1000);
    shift(table, 2, 920, 1000, 12);
    EXPECT_NEAR(static_cast<double>(kept(table, kind).back()), 917, 3);
    for (std::size_t start = 0; start < 900; start += 150) shift(table, 2, start, start + 40, 12);
    EXPECT_EQ(kept(table, kind).size(), 1000);
  }
}

TEST(Explain, ExpectsWhatSimilarHealthyRowsHave) {
  Table healthy = noise(1000, 2, 1);
  for (std::size_t row = 0; row < 1000; ++row) healthy.values[1][row] = 10 * healthy.values[0][row];
  Table scored = noise(1, 2, 2);
  scored.values = {{1}, {-5}};
  std::vector<ExplainedRow> rows{{0, {{.blame = {1, 1.0}}}}};
  explain(rows, scored, healthy, {});
  EXPECT_EQ(rows[0].deviations[0].actual, -5);
  EXPECT_NEAR(rows[0].deviations[0].expected, 10, 0.3);
}

TEST(ModelFile, RefusesForeignDamagedAndNewerFiles) {
  const std::string bytes = serialise(fit(noise(50, 2, 1), Kind::table).model);
  const auto message = [](const std::string& file) { return refusal([&] { parse_detector(file, "m.andon"); }); };
  EXPECT_THAT(message(""), HasSubstr("m.andon is not an Andon model"));
  EXPECT_THAT(message(bytes.substr(0, 12)), HasSubstr("damaged"));
  EXPECT_THAT(message(bytes.substr(0, bytes.size() - 1)), HasSubstr("damaged"));
  EXPECT_THAT(message("andon-model 3" + bytes.substr(13)), AllOf(HasSubstr("newer"), HasSubstr("Upgrade")));
}

TEST(ModelFile, AnyChangeUnderAValidChecksumIsRefusedOrScoresSafely) {
  const Table table = untidy(100, 1);
  const std::string bytes = serialise(fit(table, Kind::series).model);
  const std::string archive = bytes.substr(bytes.find('\n') + 1);
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string changed = archive;
    changed[changed.find_first_of("0123456789", random.below(changed.find('\n') - 9))] = "0123456789"[random.below(10)];
    const std::string message = refusal([&] {
      const DetectorModel model = parse_detector("andon-model 1 " + sha256(changed) + "\n" + changed, "m");
      if (model.schema.columns.size() == table.values.size()) score(model, table.slice(0, 10));
    });
    refused += message.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace andon::testing
