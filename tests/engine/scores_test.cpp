// Calibration, events, the verdict and metrics.
#include <rapidcheck.h>

#include "baseline/baseline.hpp"
#include "engine/findings.hpp"
#include "engine/metrics.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

std::vector<float> exponential_scores(std::size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<float> scores(count);
  for (float& score : scores) score = static_cast<float>(-std::log(1 - random.uniform()));
  return scores;
}

TEST(Calibration, GivesTheLogarithmOfTheTrueTailChance) {
  const Calibration calibration(exponential_scores(50000, 1), 50000);
  for (const float raw : {0.1F, 1.0F, 3.0F, 5.0F, 7.0F, 9.0F}) {
    EXPECT_NEAR(calibration(raw), raw / std::numbers::ln10, 0.15) << raw;
  }
}

TEST(Calibration, HoldsTheRateFromSmallSamplesOnAverage) {
  double rate = 0;
  constexpr int kSamples = 300;
  for (int seed = 0; seed < kSamples; ++seed) {
    const Calibration calibration(exponential_scores(40, seed), 40);
    float threshold = 0;
    while (calibration(threshold) < 2) threshold += 0.01F;
    rate += std::exp(-threshold) / kSamples;
  }
  EXPECT_NEAR(rate, 0.01, 0.004);
}

TEST(Calibration, AValueThatMostHealthyRowsShareIsNoAlarm) {
  std::vector<float> scores(1000, 0.5F);
  EXPECT_EQ(Calibration(scores, 1000)(0.5F), 0);
  scores.back() = 3;
  EXPECT_LT(Calibration(scores, 1000)(0.501F), 0.1);
  EXPECT_GT(Calibration(scores, 1000)(3), 2);
}

TEST(Calibration, IsFiniteAndNeverStopsRising) {
  EXPECT_TRUE(rc::check([] {
    const auto sample = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 50)));
    const std::vector<float> held_out(sample.begin(), sample.end());
    const Calibration calibration(held_out, *rc::gen::inRange(1, 200));
    float raw = std::ranges::min(held_out);
    for (int step = 0; step < 50; ++step) {
      const float higher = 1.5F * raw + 0.3F;
      RC_ASSERT(std::isfinite(calibration(higher)) && calibration(raw) >= 0 && calibration(higher) > calibration(raw));
      raw = higher;
    }
  }));
}

DetectorModel bare_model(Kind kind) {
  const Table table = noise(30, 2, 1);
  return {
      .kind = kind,
      .schema = table.schema,
      .encoder = Encoder(table, kind, 0, {}),
      .longest_pause = 1000,
      .false_alarm_rate = 0.01,
      .independent_rows = 2000,
      .baseline = kind == Kind::series ? std::make_shared<const Baseline>(Baseline::bare(table.schema, 0)) : nullptr};
}

/// Column 1 has three quarters of the blame throughout.
ScoredRows scored_rows_of(const std::vector<float>& scores) {
  ScoredRows scored_rows(scores.size(), 2, 1);
  scored_rows.scores.score = scored_rows.of_plans = scored_rows.untaught = scores;
  BaselineState state;
  scored_rows.expectations =
      Baseline().expect(noise(scores.size(), 2, 1), 0, std::vector<std::uint8_t>(scores.size()), state);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scored_rows.scores.alarm[i] = scores[i] < 2 ? 0 : 1;
    scored_rows.shares(i, 0) = 0.25;
    scored_rows.shares(i, 1) = 0.75;
  }
  return scored_rows;
}

TEST(Events, BridgeShortLullsAndPausesAndEndAtLongLulls) {
  std::vector<float> scores(100);
  scores[10] = 3, scores[15] = 9, scores[20] = 2, scores[40] = 2.5, scores[98] = 2, scores[99] = 2;
  Table table = noise(100, 2, 1);
  add_times(table);
  table.times[99] += 5000;
  const DetectorModel model = bare_model(Kind::series);
  Findings findings(model);
  findings.add(table, 0, scored_rows_of(scores));
  EXPECT_TRUE(findings.finish({}).found);

  const std::vector<Event> events = findings.take_events();
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[0].start.row_number, 11);
  EXPECT_EQ(events[0].peak.time, 15 * 60);
  EXPECT_EQ(events[0].end.position, 20);
  EXPECT_EQ(events[0].alarms, 3);
  EXPECT_EQ(events[0].leading[0].column, 1);
  EXPECT_DOUBLE_EQ(events[0].leading[0].share, 0.75);
  EXPECT_TRUE(events[0].beyond_chance);
  EXPECT_EQ(events[0].ending, EventEnding::recovered);
  EXPECT_FALSE(events[1].beyond_chance);
  EXPECT_EQ(events[2].ending, EventEnding::open);
}

struct Findings400 {
  Table table = noise(400, 2, 1);
  std::vector<float> scores = std::vector<float>(400);

  /// Column 1 is blamed for a fault in rows 200 to 219.
  Findings400() {
    add_times(table);
    std::fill_n(scores.begin() + 200, 20, 30);
    shift(table, 1, 200, 220, 20);
  }
  std::vector<Event> events() const {
    const DetectorModel model = bare_model(Kind::series);
    Findings findings(model);
    findings.add(table, 0, scored_rows_of(scores));
    findings.finish({});
    return findings.take_events();
  }
  std::vector<std::pair<std::size_t, EventEnding>> ends() const {
    std::vector<std::pair<std::size_t, EventEnding>> all;
    for (const Event& event : events()) all.emplace_back(event.end.position, event.ending);
    return all;
  }
};

TEST(Events, HaveEndedOnlyIfNormalRowsWereSeen) {
  EXPECT_THAT(Findings400().ends(), ElementsAre(std::pair(219, EventEnding::recovered)));
  Findings400 paused;
  for (std::size_t row = 220; row < 400; ++row) paused.table.times[row] += 5000;
  EXPECT_THAT(paused.ends(), ElementsAre(std::pair(219, EventEnding::during_gap)));
  Findings400 silent;
  std::fill(silent.scores.begin() + 220, silent.scores.end(), NAN);
  EXPECT_THAT(silent.ends(), ElementsAre(std::pair(219, EventEnding::open)));
  Findings400 dead;
  shift(dead.table, 1, 220, 400, NAN);
  EXPECT_THAT(dead.ends(), ElementsAre(std::pair(219, EventEnding::open)));
}

TEST(Events, LastWhileTheirSensorStaysOffAndHideNoLaterFault) {
  Findings400 made;
  shift(made.table, 1, 220, 350, 20);
  made.scores[260] = 2.5;
  EXPECT_THAT(made.ends(), ElementsAre(std::pair(349, EventEnding::recovered)));
  std::fill_n(made.scores.begin() + 350, 5, 20);  // the jump back
  EXPECT_THAT(made.ends(), ElementsAre(std::pair(354, EventEnding::recovered)));
  shift(made.table, 1, 350, 400, 20);
  EXPECT_THAT(made.ends(), ElementsAre(std::pair(399, EventEnding::open)));
  shift(made.table, 1, 350, 400, 20);
  EXPECT_THAT(made.ends(), ElementsAre(std::pair(349, EventEnding::overtaken), std::pair(399, EventEnding::open)));
}

TEST(Events, StandTheSameAtAnyAgeAndOpenACaseOnlyWithinTheBudget) {
  DetectorModel model = bare_model(Kind::series);
  for (const std::size_t position : {10UL, 100'000'000UL}) {
    EventTracker tracker(model);
    tracker.add({position, position + 1, 0}, 5.7F, true, std::vector<float>{1, 0}, {});
    EXPECT_TRUE(tracker.close().value().beyond_chance);
  }
  for (const auto& [rows, false_cases] : {std::pair{1000UL, 12.0}, {20'000UL, 12.0}, {1000UL, 0.01}}) {
    model.baseline = std::make_shared<const Baseline>(Baseline{.rows_a_year = 8766, .false_cases = false_cases});
    std::vector<float> scores(rows);
    scores[500] = 5.7F;
    Findings findings(model);
    findings.add(noise(rows, 2, 1), 0, scored_rows_of(scores));
    const Verdict verdict = findings.finish({});
    EXPECT_EQ(verdict.found, false_cases > 1);
    EXPECT_FALSE(verdict.is_clear());
  }
}

TEST(Verdict, NamesASensorThatWasDeadForPartOfTheRows) {
  const auto unwatched = [&](Kind kind, std::size_t gaps) {
    constexpr std::size_t kRows = 2000;
    const DetectorModel model = bare_model(kind);
    Table table = noise(kRows, 2, 1);
    shift(table, 1, 20, 20 + gaps, NAN);
    Findings findings(model);
    findings.add(table, 0, scored_rows_of(std::vector<float>(kRows)));
    return findings.finish({}).unwatched;
  };
  EXPECT_THAT(unwatched(Kind::series, 11), ElementsAre(1));
  EXPECT_THAT(unwatched(Kind::series, 10), IsEmpty());
  EXPECT_THAT(unwatched(Kind::table, 1), ElementsAre(1));
  EXPECT_THAT(unwatched(Kind::table, 0), IsEmpty());
}

TEST(Events, AnOpenEventSurvivesSavingAndLoading) {
  const DetectorModel model = bare_model(Kind::series);
  const std::vector<float> shares{1, 0};
  EventTracker before(model);
  before.add({5, 6, 300}, 7, true, shares, {});
  Writer saved;
  before.save(saved);
  EventTracker after(model);
  after.load(Reader(saved.serialise()));
  after.add({6, 7, 360}, 3, true, std::vector<float>{0, 1}, {});
  const Event event = after.close().value();
  EXPECT_EQ(event.start.time, 300);
  EXPECT_EQ(event.end.row_number, 7);
  EXPECT_EQ(event.peak_score, 7);
  EXPECT_DOUBLE_EQ(event.leading[0].share, 0.7);
}

TEST(Verdict, FindsOnlyMoreOrHigherAlarmsThanChanceGives) {
  const DetectorModel model = bare_model(Kind::table);
  const auto found = [&](std::size_t alarms, float score) {
    std::vector<float> scores(1000);
    std::fill_n(scores.begin(), alarms, score);
    Findings findings(model);
    findings.add(noise(1000, 2, 1), 0, scored_rows_of(scores));
    return findings.finish({}).found;
  };
  EXPECT_FALSE(found(0, 0));
  EXPECT_FALSE(found(16, 2.2F));
  EXPECT_TRUE(found(40, 2.2F));
  EXPECT_FALSE(found(1, 4.2F));
  EXPECT_TRUE(found(8, 4.2F));
  EXPECT_TRUE(found(1, 7));
}

TEST(Metrics, MatchAWorkedExample) {
  const Metrics metrics = measure(scored_rows_of({5, 3, 3, 1, 0.5, 9, NAN}).scores,
                                  std::vector<std::int8_t>{1, 0, 1, 1, 0, kUnlabelled, 1});
  EXPECT_DOUBLE_EQ(*metrics.auroc, 4.5 / 6);
  EXPECT_DOUBLE_EQ(*metrics.auprc, (1 + 2.0 / 3 + 3.0 / 4) / 3);
  EXPECT_DOUBLE_EQ(*metrics.false_alarm_rate, 0.5);
  EXPECT_DOUBLE_EQ(*metrics.f1, 2.0 / 3);
  EXPECT_DOUBLE_EQ(*metrics.f1_always_alarm, 0.75);
  EXPECT_FALSE(measure(scored_rows_of({1, 3}).scores, std::vector<std::int8_t>{0, 0}).auroc);
}

TEST(Metrics, AurocIsTheShareOfPairsInOrder) {
  EXPECT_TRUE(rc::check([] {
    const auto faulty = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 9)));
    const auto healthy = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 9)));
    double in_order = 0;
    for (const int high : faulty) {
      for (const int low : healthy) in_order += high == low ? 0.5 : static_cast<double>(high > low);
    }
    std::vector<float> scores(faulty.begin(), faulty.end());
    scores.insert(scores.end(), healthy.begin(), healthy.end());
    std::vector<std::int8_t> labels(faulty.size(), 1);
    labels.resize(scores.size());
    const auto pairs = static_cast<double>(faulty.size() * healthy.size());
    RC_ASSERT(std::abs(*measure(scored_rows_of(scores).scores, labels).auroc - in_order / pairs) < 1e-9);
  }));
}

}  // namespace
}  // namespace andon::testing
