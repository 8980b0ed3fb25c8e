// Roles, expected values and cases, on a small generated machine.
#include <rapidcheck.h>

#include "baseline/infer_roles.hpp"
#include "engine/findings.hpp"
#include "engine/model_file.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::testing {
namespace {

enum FanColumn : std::size_t { kFanSpeed, kFanFlow, kFanHeat, kFanWeather };

/// A fan with four set points, whose temperature lags its load and follows the weather. It stops for 30 of every 500
/// rows.
Table fan_log(std::size_t rows, std::uint64_t seed) {
  Random random(seed);
  std::array<std::vector<double>, 4> values;
  double setting = 1;
  double heat = 40;
  for (std::size_t row = 0; row < rows; ++row) {
    if (row % 37 == 0) setting = 0.55 + 0.15 * static_cast<double>(random.below(4));
    const double load = row % 500 >= 470 ? 0 : setting;
    const double weather = 10 + 5 * std::sin(static_cast<double>(row) / 23);
    heat += (weather + 30 * load * load - heat) / 6;
    values[kFanSpeed].push_back(load * (1000 + 2 * normal(random)));
    values[kFanFlow].push_back(load * (80 + normal(random)));
    values[kFanHeat].push_back(heat + 0.3 * normal(random));
    values[kFanWeather].push_back(weather + 0.1 * normal(random));
  }
  Table table;
  const std::array names{"Speed", "Flow", "Heat", "Outdoor temp"};
  for (std::size_t column = 0; column < names.size(); ++column)
    add_column(table, {.name = names[column]}, values[column]);
  add_times(table, 600);
  table.schema.time->clock = Clock::calendar;
  return table;
}

DetectorModel fitted_fan(const Table& table) {
  const std::vector<std::size_t> healthy = first_rows(table.rows());
  const Roles roles = roles_for({.test = "", .machine = {.limits = {"Heat > 70"}}}, table, healthy, {}, {});
  const std::vector<std::size_t> rows = running_rows(table, healthy, roles);
  const FittedBaseline baseline = learn_baseline(table, healthy, rows, roles, {}, {});
  Trainer trainer(table.select(rows), rows, Kind::series, {}, &baseline);
  trainer.add(validated(parse_plans(R"({"prepare": ["impute_last"], "detector": "var"})").front(), Kind::series), {});
  return std::move(trainer).finish(0.01).model;
}

const DetectorModel& fan_model() {
  static const DetectorModel model = fitted_fan(fan_log(3000, 1));
  return model;
}

std::vector<Case> cases_after(DetectionSession& session) {
  session.findings().finish({});
  return session.findings().take_cases();
}

std::vector<Case> cases_in(const Table& table, const DetectorModel& model = fan_model()) {
  DetectionSession session(model);
  session.judge(table, 0, table.rows(), {}, {});
  return cases_after(session);
}

Table worn_fan() {
  Table table = fan_log(2000, 2);
  for (std::size_t row = 600; row < table.rows(); ++row)
    table.values[kFanHeat][row] += 0.005 * static_cast<double>(row - 600);
  return table;
}

TEST(Roles, ConditionsAreReadAsPeopleTypeThem) {
  Schema schema{.columns = {{"Oil and air temp", "°C"},
                            {"Power", "kW"},
                            {"State", "", ColumnType::category, {}, {"Run", "Stop"}}}};
  const auto read = [&](const char* text) {
    return conditions_text(parse_conditions(text, schema, "--running"), schema);
  };
  EXPECT_EQ(read("power>5"), "Power > 5");
  EXPECT_EQ(read("'Power [kW]' >= 0.2 MW AND oil and air temp<90,5"), "Power >= 200 and Oil and air temp < 90.5");
  EXPECT_EQ(read("State == run"), "State = Run");
  for (const auto& [text, cause] : {std::pair{"Torque > 5", "'Torque'"},
                                    {"Power", "compares nothing"},
                                    {"Power > high", "number"},
                                    {"Power > 1,500", "comma"},
                                    {"Power > 5 bar", "unit"},
                                    {"State = Idle", "'Run'"}}) {
    EXPECT_THAT(refusal([&, bad = text] { read(bad); }), AllOf(HasSubstr(cause), HasSubstr("--running"))) << text;
  }
}

TEST(Roles, ADriverIsContextOnlyIfItExplainsOtherSensors) {
  const Roles& roles = fan_model().baseline->roles;
  EXPECT_TRUE(roles.is_input(kFanSpeed) && roles.is_input(kFanWeather));
  EXPECT_THAT(conditions_text(roles.running, fan_model().schema), HasSubstr("Speed > "));

  Table unrelated = noise(1000, 3, 4);
  unrelated.schema.columns[0].name = "Load";
  const Roles none = roles_for({}, unrelated, first_rows(1000), {}, {});
  EXPECT_TRUE(!none.has_context() && none.running.empty());
}

TEST(Roles, ALanguageModelsMeaningNamesADriverThatItsTagHides) {
  Table table = fan_log(1500, 1);
  table.schema.columns[kFanSpeed].name = "SI-101";
  EXPECT_FALSE(roles_for({}, table, first_rows(1500), {}, {}).is_input(kFanSpeed));
  EXPECT_TRUE(roles_for({}, table, first_rows(1500), {{"SI-101", "fan speed"}}, {}).is_input(kFanSpeed));
}

TEST(Baseline, ExpectedValuesMatchTheGeneratorToWithinItsNoise) {
  const Table table = fan_log(1500, 3);
  BaselineState state = fan_model().baseline->start();
  const Expectations expected = fan_model().baseline->expect(table, 0, std::vector<std::uint8_t>(table.rows()), state);
  for (const auto& [column, deviation] : {std::pair{kFanFlow, 0.8}, {kFanHeat, 0.3}}) {
    double squares = 0;
    double count = 0;
    for (std::size_t row = 100; row < table.rows(); ++row) {
      if (expected.is_resting[row] != 0) continue;
      squares += std::pow(table.values[column][row] - expected.expected_at(row, column), 2);
      ++count;
    }
    EXPECT_NEAR(std::sqrt(squares / count), deviation, 0.25 * deviation);
  }
}

TEST(Cases, HealthyRowsWithRoutineStopsGiveNone) { EXPECT_THAT(cases_in(fan_log(3000, 5)), IsEmpty()); }

TEST(Cases, SlowWearIsOneCaseAcrossStopsWithItsTrendAndTimeLeft) {
  const std::vector<Case> cases = cases_in(worn_fan());
  ASSERT_EQ(cases.size(), 1U);
  const Case& wear = cases[0];
  EXPECT_EQ(wear.sensors[0], kFanHeat);
  EXPECT_TRUE(wear.opened.position > 600 && wear.opened.position < 1000 && !wear.is_closed);
  EXPECT_NEAR(wear.trend * 600, 0.005, 0.0005);
  EXPECT_NEAR(wear.actual - wear.expected, 7, 0.5);
  // The hottest healthy rows have about 44, so 70 is reached once the wear is 26.
  const double seconds_left = (26 - 7) / 0.005 * 600;
  EXPECT_TRUE(wear.time_to_limit->soonest < seconds_left && seconds_left < wear.time_to_limit->latest);
}

TEST(Cases, ACaseClosesWhenItsSensorIsBackAndALaterFaultOpensAnother) {
  Table table = fan_log(2000, 6);
  shift(table, kFanFlow, 200, 300, -10);
  shift(table, kFanFlow, 1100, 1200, -10);
  const std::vector<Case> cases = cases_in(table);
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_TRUE(cases[0].is_closed && cases[0].opened.position < 206 && cases[0].last_seen.position < 330);
  EXPECT_TRUE(cases[1].opened.position >= 1100 && std::isnan(cases[1].trend));
}

TEST(Cases, AnOpenCaseDoesNotHideAnotherSensorsFault) {
  Table table = worn_fan();
  shift(table, kFanFlow, 1700, 1900, -10);
  const std::vector<Case> cases = cases_in(table);
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_NE(cases[0].sensors[0], cases[1].sensors[0]);
}

TEST(Cases, ADeadOrStuckDriverIsASensorCaseAndMakesNoFaults) {
  for (const bool is_stuck : {false, true}) {
    Table table = fan_log(1400, 7);
    std::fill(table.values[kFanSpeed].begin() + 600, table.values[kFanSpeed].end(),
              is_stuck ? table.values[kFanSpeed][599] : NAN);
    const std::vector<Case> cases = cases_in(table);
    ASSERT_EQ(cases.size(), 1U);
    EXPECT_TRUE(cases[0].kind == CaseKind::sensor && cases[0].sensors[0] == kFanSpeed);
  }
}

TEST(Cases, WeatherThatIsLoggedHourlyHidesNoFault) {
  const auto thinned = [](Table table) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (row % 6 != 0) table.values[kFanWeather][row] = NAN;
    }
    return table;
  };
  Table table = thinned(fan_log(900, 9));
  shift(table, kFanHeat, 600, 900, 5);
  const std::vector<Case> cases = cases_in(table, fitted_fan(thinned(fan_log(3000, 1))));
  ASSERT_EQ(cases.size(), 1U);
  EXPECT_TRUE(cases[0].sensors[0] == kFanHeat && cases[0].opened.position < 620);
}

TEST(Cases, ASensorRunsAwayInAStopThoughTheWeatherIsMissing) {
  Table table = fan_log(500, 9);
  shift(table, kFanHeat, 485, 495, 100);
  std::fill_n(table.values[kFanWeather].begin() + 484, 10, NAN);
  EXPECT_EQ(cases_in(table).at(0).symptom, Symptom::runaway);
}

TEST(Cases, AReadingBeyondItsLimitIsAFaultThoughTheWeatherExplainsIt) {
  Table table = fan_log(450, 9);
  Baseline baseline = *fan_model().baseline;
  baseline.roles.limits = parse_conditions("Heat > 35", table.schema, "--limit");
  DetectorModel model = fan_model();
  model.baseline = std::make_shared<const Baseline>(baseline);
  EXPECT_EQ(cases_in(table, model).at(0).symptom, Symptom::beyond_limit);
}

TEST(Cases, RowsThatOnlyMissingContextCouldExplainAreNotClear) {
  Table table = fan_log(450, 9);
  std::fill_n(table.values[kFanSpeed].begin() + 300, 8, NAN);
  std::fill_n(table.values[kFanFlow].begin() + 300, 8, 5);
  DetectionSession session(fan_model());
  session.judge(table, 0, table.rows(), {}, {});
  EXPECT_FALSE(session.findings().finish({}).is_clear());
}

TEST(Cases, NeitherBatchesNorSavingAndLoadingChangeAScoreOrACase) {
  const Table table = worn_fan();
  const std::vector<Case> whole = cases_in(table);
  const ScoredRows scores = replay(fan_model(), table, {});
  const DetectorModel loaded = *fitted_in<DetectionModel>(*andon::parse_model(serialise(fan_model()), "fan", {}, {}));
  Random random(8);
  auto session = std::make_unique<DetectionSession>(loaded);
  for (std::size_t begin = 0, end = 0; begin < table.rows(); begin = end) {
    end = std::min(table.rows(), begin + 1 + random.below(90));
    Writer saved;
    session->save(saved);
    session = std::make_unique<DetectionSession>(loaded);
    session->load(Reader(saved.serialise()));
    session->findings().continue_at(begin);
    session->judge(table, begin, end, {}, [&](std::size_t first, const ScoredRows& batch) {
      for (std::size_t i = 0; i < batch.scores.size(); ++i)
        ASSERT_NEAR(batch.scores.score[i], scores.scores.score[first + i], 1e-4 * (1 + batch.scores.score[i]));
    });
  }
  const std::vector<Case> pieces = cases_after(*session);
  ASSERT_EQ(pieces.size(), whole.size());
  EXPECT_EQ(pieces[0].opened.row_number, whole[0].opened.row_number);
  EXPECT_DOUBLE_EQ(pieces[0].trend, whole[0].trend);
}

TEST(Cases, AnyClearStepInAnySensorOpensACaseOnThatSensor) {
  EXPECT_TRUE(rc::check([] {
    const auto [column, deviation] = *rc::gen::element(std::pair{kFanFlow, 1.0}, std::pair{kFanHeat, 0.3});
    const std::size_t begin = *rc::gen::inRange<std::size_t>(150, 350);
    Table table = fan_log(420, *rc::gen::inRange<std::uint64_t>(10, 1000));
    shift(table, column, begin, table.rows(), deviation * *rc::gen::element(-1, 1) * *rc::gen::inRange(12, 200));
    const std::vector<Case> cases = cases_in(table);
    RC_ASSERT(cases.size() == 1U);
    RC_ASSERT(cases[0].sensors[0] == column);
    RC_ASSERT(cases[0].opened.position - begin < 20U);
  }));
}

}  // namespace
}  // namespace andon::testing
