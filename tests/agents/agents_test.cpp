#include <set>

#include "agents/cards.hpp"
#include "agents/measure.hpp"
#include "agents/memory.hpp"
#include "agents/words.hpp"
#include "methods/catalogue.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

Profile profile_of(const Table& table, std::optional<Kind> kind = {}) {
  Profile profile = infer_kind(table, first_rows(table.rows()), kind);
  profile.rows = table.rows();
  measure_columns(profile, table, {});
  return profile;
}

Brief brief_for(const std::string& task, Kind kind) {
  Profile profile = profile_of(noise(300, 4, 1), kind);
  profile.images = {2448, 2048};
  return {task, profile, embedded_consultant()->advise(task, profile, {}), {5000, 20}, 5000, 60, 10, 3};
}

TEST(Measure, TellsASeriesByItsTimesOrItsMemory) {
  Table table = noise(500, 2, 1);
  EXPECT_EQ(profile_of(table).kind, Kind::table);
  Table timed = table;
  add_times(timed);
  EXPECT_EQ(profile_of(timed).kind, Kind::series);
  EXPECT_EQ(profile_of(timed).time_step, 60);
  EXPECT_EQ(profile_of(timed, Kind::table).kind, Kind::table);
  for (auto& column : table.values) std::partial_sum(column.begin(), column.end(), column.begin());
  EXPECT_EQ(profile_of(table).kind, Kind::series);
}

TEST(Measure, GradesEachColumnAndSaysWhy) {
  Table table = noise(1000, 6, 1);
  std::fill_n(table.values[1].begin(), 400, NAN);
  std::fill_n(table.values[2].begin() + 100, 200, 0.5);
  std::partial_sum(table.values[3].begin(), table.values[3].end(), table.values[3].begin());
  for (std::size_t row = 0; row < 1000; ++row) table.values[4][row] += 5 * std::sin(row * std::numbers::pi / 12);
  std::ranges::fill(table.values[5], 7);

  const Profile profile = profile_of(table, Kind::series);
  const std::vector<ColumnProfile>& columns = profile.columns;
  EXPECT_EQ(columns[0].grade, Grade::good);
  EXPECT_NEAR(columns[0].band_high, 2.58, 0.4);
  EXPECT_EQ(columns[1].grade, Grade::poor);
  EXPECT_THAT(columns[1].remarks, ElementsAre(HasSubstr("40%")));
  EXPECT_THAT(columns[2].remarks, ElementsAre(HasSubstr("200 rows")));
  EXPECT_TRUE(columns[3].wandering);
  EXPECT_EQ(columns[4].period, 24);
  EXPECT_THAT(columns[5].remarks, ElementsAre(HasSubstr("never changes")));
  EXPECT_THAT(profile.traits, ElementsAre("few_sensors", "wandering", "stuck", "gaps"));
}

TEST(Measure, CountsDuplicatesAndCorrelation) {
  Table table = noise(100, 2, 1);
  for (std::size_t row = 0; row < 100; ++row) table.values[1][row] = -1000 * table.values[0][row];
  table.append(table.slice(0, 100));
  const Profile profile = profile_of(table);
  EXPECT_DOUBLE_EQ(profile.duplicate_share, 0.5);
  EXPECT_NEAR(profile.correlation, 1, 1e-6);
  EXPECT_NEAR(profile.scale_ratio, 1000, 1e-6);
}

TEST(Measure, ProbesHowWellTheHealthyRowsExplainThemselves) {
  Table table = noise(3000, 2, 1);
  const Figures loose = profile_of(table, Kind::series).figures;
  EXPECT_NEAR(loose.at("coupling"), 0, 0.02);
  EXPECT_NEAR(loose.at("surprise"), 0, 0.02);
  EXPECT_LT(loose.at("drift"), -1.8);

  std::vector<double>& first = table.values[0];
  for (std::size_t row = 0; row < 3000; ++row) table.values[1][row] = first[row] + table.values[1][row] / 2;
  EXPECT_NEAR(profile_of(table).figures.at("coupling"), 0.8, 0.03);
  EXPECT_FALSE(profile_of(table).figures.contains("drift"));
  for (std::size_t row = 2000; row < 3000; ++row) table.values[1][row] += 1.5;  // three deviations of the residual
  EXPECT_NEAR(profile_of(table, Kind::series).figures.at("drift"), std::log10((9 + 7.2) / 2), 0.1);

  table = noise(3000, 1, 2);
  for (std::size_t row = 1; row < 3000; ++row) table.values[0][row] += 0.9 * table.values[0][row - 1];
  EXPECT_NEAR(profile_of(table, Kind::series).figures.at("surprise"), std::log10(1 - 0.81), 0.12);
}

TEST(Consultant, TakesTheWordPlantForNoKindOfEquipment) {
  EXPECT_FALSE(brief_for("Our plant", Kind::series).sop.matches_task);
  EXPECT_EQ(brief_for("Our chemical plant", Kind::series).sop.sources.at(0).id, "chemical_reactor");
}

TEST(Cards, CoverTheDomainsAndRecommendOnlyWhatCanRun) {
  std::set<std::string> domains;
  for (const Card& card : knowledge_cards()) {
    domains.insert(card.domain);
    EXPECT_GE(card.steps.size(), 3) << card.id;
    for (const std::string& kind : card.kinds) {
      EXPECT_TRUE(std::ranges::any_of(card.methods, [&](const Recommendation& advice) {
        const Method& method = method_named(advice.method);
        const bool labelled = std::ranges::count(card.traits, kLabelledTrait) > 0;
        return method.role == (labelled ? Role::predictor : Role::detector) &&
               method.suits(*std::ranges::find(kKinds, kind, [](Kind known) { return name_of(known); }));
      })) << card.id;
    }
    for (const Recommendation& advice : card.methods) EXPECT_EQ(method_named(advice.method).name, advice.method);
  }
  EXPECT_GE(knowledge_cards().size(), 20);
  EXPECT_EQ(domains.size(), 8);
}

TEST(Consultant, FindsTheCardThatTheTaskDescribes) {
  const auto source = [](const std::string& task, Kind kind) { return brief_for(task, kind).sop.sources.at(0).id; };
  EXPECT_EQ(source("Cavitating PUMPS", Kind::series), "centrifugal_pump");
  EXPECT_EQ(source("worn gear teeth in a gearbox", Kind::series), "gearbox");
  EXPECT_EQ(source("paint coating thickness", Kind::table), "coating_thickness");
  EXPECT_EQ(source("", Kind::table), "general_table");
  EXPECT_EQ(source("find the faults in this data", Kind::series), "general_machine");
  EXPECT_EQ(source("gearbox\" OR NEAR(*) -- '; \xff\xef\xbc\x82x", Kind::series), "gearbox");
  EXPECT_THAT(telling_words("FlowRateRMS_2 of the pump"), ElementsAre("flow", "rate", "rms", "pump"));
}

TEST(Strategist, GivesTenValidPlansThatDifferInAMethodName) {
  for (const Kind kind : kKinds) {
    std::vector<Brief> briefs{brief_for("", kind)};
    briefs[0].sop = {};
    for (const Card& card : knowledge_cards()) briefs.push_back(brief_for(card.title, kind));
    for (const Brief& brief : briefs) {
      std::set<std::string> distinct;
      for (const Plan& plan : embedded_strategist()->propose(brief, {})) {
        EXPECT_EQ(validated(plan, kind), plan);
        std::string names;
        for (const Step* step : plan.steps()) names += step->method + ' ';
        distinct.insert(names);
      }
      EXPECT_EQ(distinct.size(), 10) << brief.task;
    }
  }
}

std::vector<std::string> shortlist_for(const Brief& brief, const Context& ctx = {}) {
  std::vector<std::string> detectors;
  for (const Candidate& candidate : sop_judge()->rank(embedded_strategist()->propose(brief, ctx), brief, ctx)) {
    EXPECT_FALSE(candidate.why.empty());
    if (candidate.chosen) detectors.push_back(candidate.plan.detector.method);
  }
  return detectors;
}

TEST(Judge, ChoosesTheBackboneAndResolutionThatTheBudgetAllows) {
  const auto chosen = [](double budget, std::vector<std::string> unusable = {}) {
    Brief brief = brief_for("", Kind::image);
    brief = {"", brief.profile, brief.sop, {100}, 100, budget, 10, 2, std::move(unusable)};
    std::vector<Candidate> ranked = sop_judge()->rank(embedded_strategist()->propose(brief, {}), brief, {});
    std::erase_if(ranked, [](const Candidate& candidate) { return !candidate.chosen; });
    EXPECT_EQ(ranked.size(), budget > 15 ? 2 : 1) << budget;
    EXPECT_EQ(ranked.front().plan.features, ranked.back().plan.features) << budget;
    EXPECT_LE(ranked.front().estimated_seconds, budget);
    const Step& features = ranked.front().plan.features;
    return std::pair(features.method, static_cast<int>(features.params.values.at("size")));
  };
  using ::testing::Pair;
  EXPECT_THAT(chosen(1e5), Pair("dinov2_small", 392));  // a run adds tiles on top
  EXPECT_THAT(chosen(660), Pair("dinov2_small", 392));
  EXPECT_THAT(chosen(100), Pair("dinov2_small", 196));
  EXPECT_THAT(chosen(15).first, ::testing::StartsWith("resnet"));
  EXPECT_EQ(chosen(660, {"dinov2_small", "resnet18", "resnet50", "wide_resnet50"}).first, "filter_bank");
}

TEST(Judge, FollowsTheSopWithinTheBudget) {
  Brief brief = brief_for("", Kind::table);
  EXPECT_THAT(shortlist_for(brief), ElementsAre("local_reconstruction", "knn", "gmm"));
  brief.budget_seconds = 0.03;
  EXPECT_THAT(shortlist_for(brief), AllOf(Contains("cross_prediction"), Not(Contains("knn"))));
  brief.budget_seconds = 1e-6;
  std::vector<std::string> warnings;
  EXPECT_EQ(shortlist_for(brief, collecting(warnings)).size(), 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("No plan fits the budget")));
}

TEST(Executor, RepairsAPlanOrTakesTheNextOnTheRecord) {
  // No two healthy rows are adjacent, so an autoregression has nothing to learn from.
  const auto candidate = [](const char* json, bool chosen) {
    return Candidate{.plan = validated(parse_plans(json)[0], Kind::series), .chosen = chosen};
  };
  std::vector<Candidate> candidates{candidate(R"({"detector": {"method": "knn", "params": {"k": 900}}})", true),
                                    candidate(R"({"detector": "var"})", true),
                                    candidate(R"({"detector": "ecod"})", false),
                                    candidate(R"({"detector": "pca"})", false)};
  std::vector<std::size_t> scattered = first_rows(100);
  for (std::size_t& row : scattered) row *= 10;
  Trainer trainer(noise(100, 3, 1), scattered, Kind::series, {});
  std::vector<std::string> warnings;
  std::vector<std::string> outcomes;
  for (const Attempt& attempt :
       embedded_executor()->execute(candidates, brief_for("", Kind::series), trainer, collecting(warnings))) {
    outcomes.push_back(attempt.plan.detector.method + " " + attempt.outcome);
  }
  EXPECT_THAT(outcomes, ElementsAre("knn repaired", "knn fitted", "var failed", "ecod fitted"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("knn(k=40)"), HasSubstr("var failed")));
  EXPECT_FALSE(candidates[1].chosen);
  EXPECT_TRUE(candidates[2].chosen);
  EXPECT_EQ(std::move(trainer).finish(0.01).model.members.size(), 2);
}

class CountingConsultant final : public Consultant {
 public:
  explicit CountingConsultant(std::string name) : name_(std::move(name)) {}
  std::string name() const override { return name_; }
  Sop advise(const std::string& task, const Profile& /*profile*/, const Context& /*ctx*/) const override {
    return {.scenario = task + std::to_string(++calls)};
  }
  mutable int calls = 0;

 private:
  std::string name_;
};

TEST(Memory, RecallsOnlyForTheSameAgentAndQuestion) {
  const TempFolder folder;
  const Context ctx;
  const CountingConsultant consultant("v1");
  const auto ask = [&](const Consultant& agent, const std::string& task, const Profile& profile) {
    return Memory(folder.path("new/memory.sqlite"), ctx).advise(agent, task, profile);
  };
  EXPECT_FALSE(ask(consultant, "pump", {}).from_memory);
  EXPECT_EQ(ask(consultant, "pump", {}).answer.scenario, "pump1");
  EXPECT_FALSE(ask(consultant, "fan", {}).from_memory);
  EXPECT_FALSE(ask(consultant, "pump", {.kind = Kind::series}).from_memory);
  EXPECT_FALSE(ask(consultant, "pump", {.traits = {"wide"}}).from_memory);
  EXPECT_FALSE(ask(CountingConsultant("v2"), "pump", {}).from_memory);
}

TEST(Memory, OneThatCannotBeUsedIsAWarningAndIsLeftAlone) {
  const TempFolder folder;
  Database(folder.path("newer")).run("PRAGMA user_version = 99");
  for (const std::string& path : {folder.write("damaged", std::string(200, 'x')), folder.path("newer")}) {
    const std::string before = contents(path);
    std::vector<std::string> warnings;
    const Context ctx = collecting(warnings);
    EXPECT_EQ(Memory(path, ctx).advise(CountingConsultant("v1"), "pump", {}).answer.scenario, "pump1");
    EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr(path), HasSubstr("--no-memory"))));
    EXPECT_EQ(contents(path), before);
  }
}

}  // namespace
}  // namespace andon::testing
