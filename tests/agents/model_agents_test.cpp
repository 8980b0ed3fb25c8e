#include <rapidcheck.h>

#include "agents/llm/method_choices.hpp"
#include "agents/llm/model_agents.hpp"
#include "core/parsing.hpp"
#include "methods/catalogue.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

Brief brief_of(Kind kind, std::string_view task_type) {
  Profile profile{.kind = kind,
                  .task_type = std::string(task_type),
                  .rows = 500,
                  .horizon = task_type == kForecast ? 5U : 0U,
                  .images = {300, 300}};
  profile.columns.resize(4);
  return {.profile = profile,
          .fitting = {500, 4, 1, 1, static_cast<double>(profile.horizon)},
          .scored_rows = 100,
          .budget_seconds = 1e6,
          .shortlist = 3};
}

std::vector<Brief> every_task() {
  return {brief_of(Kind::table, kOneClass), brief_of(Kind::series, kUnsupervised), brief_of(Kind::graph, kUnsupervised),
          brief_of(Kind::image, kOneClass), brief_of(Kind::series, kBinary),       brief_of(Kind::table, kRegression),
          brief_of(Kind::series, kForecast)};
}

TEST(MethodChoices, CanSpellEveryPlanOfTheEmbeddedStrategist) {
  for (const Brief& brief : every_task()) {
    const MethodChoices menu(brief, false);
    for (const Plan& plan : plan_pool(brief)) EXPECT_EQ(menu.plan_in(menu.json_of(plan)), plan) << describe(plan);
  }
}

TEST(MethodChoices, TurnsAnyAnswerIntoAValidPlanOrAnError) {
  const std::vector<Brief> briefs = every_task();
  std::vector<Json> values =
      parse_json(R"([null, 3, -1e300, "", "k", "generated", "made up", [], {}, "k=", "=3", "k=1e999",
      "k=-1", "k=[2]", {"name": 3, "value": 3}, {"name": "k", "value": "k"}, {"name": "k", "value": -1e300}])");
  for (const Method& method : every_method()) values.emplace_back(method.name);
  EXPECT_TRUE(rc::check([&] {
    const Brief brief = *rc::gen::elementOf(briefs);
    const MethodChoices menu(brief, *rc::gen::arbitrary<bool>());
    Json answer = menu.json_of(*rc::gen::elementOf(plan_pool(brief)));
    const char* place =
        *rc::gen::element<const char*>("/method", "/features", "/scaling", "/settings", "/settings/0", "");
    answer[Json::json_pointer(place)] = values[*rc::gen::inRange<std::size_t>(0, values.size())];
    try {
      const Plan plan = menu.plan_in(answer);
      RC_ASSERT(validated(plan, brief.profile.kind, brief.profile.role()) == plan);
    } catch (const Error& error) {
      RC_ASSERT(error.code() == ErrorCode::bad_plan);
    }
  }));
}

TEST(Account, KeepsOnlySentencesWhoseFiguresWereGiven) {
  std::size_t dropped = 0;
  const std::vector<std::string> facts{"250 alarms.", "'P2' has 3.5% of the blame."};
  const std::vector<std::string> names{"P2", "50"};
  EXPECT_EQ(
      with_known_figures(
          "250 alarms. 50 alarms. 'Flow' has 3.5% of the blame. About forty are bad. Check P2. Check P23. Check P2.",
          facts, names, dropped),
      "250 alarms. Check P2.");
  EXPECT_EQ(dropped, 4);
}

}  // namespace
}  // namespace andon::testing
