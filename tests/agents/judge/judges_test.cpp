#include <rapidcheck.h>

#include "agents/judge/evaluation.hpp"
#include "agents/judge/experience_store.hpp"
#include "agents/judge/made_up_experience.hpp"
#include "agents/judge/semantic_judge.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using ::testing::Not;

const JudgeTrainingOptions& semantic() {
  static const JudgeTrainingOptions training_options{std::string(kSemanticJudge), 16};
  return training_options;
}

std::vector<Candidate> ranked_by(const Judge& judge, const Brief& brief, const Context& ctx = {}) {
  return judge.rank(std::vector{plan_of("hbos"), plan_of("knn"), plan_of("pca")}, brief, ctx);
}

std::vector<std::string> chosen(const std::vector<Candidate>& ranked) {
  std::vector<std::string> detectors;
  for (const Candidate& candidate : ranked) {
    if (candidate.chosen) detectors.push_back(candidate.plan.detector.method);
  }
  return detectors;
}

TEST(ProfileJudge, TakesTheOnePlanThatDidBestOnSimilarData) {
  const TrainedJudgePtr judge = keyword_trainer().train({}, MadeUpSets().all, {});
  const std::vector<Candidate> ranked = ranked_by(*judge, brief_with(0.87));
  EXPECT_THAT(chosen(ranked), ElementsAre("pca"));
  EXPECT_NEAR(ranked[0].utility, 0.85, 0.02);
  EXPECT_LT(ranked[0].uncertainty.value_or(1), 0.1);  // its deviation over all the sets
  EXPECT_THAT(ranked[0].why, HasSubstr("No average"));
  EXPECT_THAT(chosen(ranked_by(*judge, brief_with(0.13))), ElementsAre("hbos"));
}

TEST(ProfileJudge, AveragesPlansThatComplementEachOtherIfTheBudgetAllows) {
  const TrainedJudgePtr judge = keyword_trainer().train({}, MadeUpSets(0.15).all, {});
  Brief brief = brief_with(0.87);
  const std::vector<Candidate> ranked = ranked_by(*judge, brief);
  EXPECT_THAT(chosen(ranked), ElementsAre("pca", "knn"));
  brief.budget_seconds = 0.99 * (ranked[0].estimated_seconds + ranked[1].estimated_seconds);
  EXPECT_THAT(chosen(ranked_by(*judge, brief)), ElementsAre("pca"));
}

TEST(ProfileJudge, LetsTheSopSettleACloseCall) {
  MadeUpSets sets;
  for (Experience& set : sets.owned) {
    for (Record& record : set.records) record.auroc = record.auprc = 0.8;
    for (Average& average : set.averages) average.auroc = 0.8;
  }
  const TrainedJudgePtr judge = keyword_trainer().train({}, sets.all, {});
  for (const char* advised : {"hbos", "knn", "pca"}) {
    Brief brief = brief_with(0.87);
    brief.sop.methods = {{advised, 1, "It suits pumps."}};
    const std::vector<Candidate> ranked = ranked_by(*judge, brief);
    EXPECT_THAT(chosen(ranked), ElementsAre(advised));
    EXPECT_THAT(ranked[0].why, HasSubstr("It suits pumps."));
  }
}

/// The SOP advises `knn`, and each set is a source of its own, far from the others.
Experience advised_set(std::size_t number, double lead_of_pca, double level = 0.77) {
  Experience set = made_up_set(0.1 * static_cast<double>(number));
  set.brief.shortlist = 1;
  set.brief.sop.methods = {{"knn", 1}};
  for (Record& record : set.records)
    record.auroc = record.auprc = level + (record.plan.detector.method == "pca" ? lead_of_pca : 0);
  set.records[0].auroc = set.records[0].auprc = level - 0.05;
  return set;
}

SetList list_of(const std::vector<Experience>& sets) {
  SetList list(sets.size());
  std::ranges::transform(sets, list.begin(), [](const Experience& set) { return &set; });
  return list;
}

TEST(ProfileJudge, LeavesTheSopOnlyForALeadThatHoldsOnGroupsLeftOut) {
  const auto choice_after = [](double lead, double scatter) {
    std::vector<Experience> sets(9);
    for (std::size_t s = 0; s < 9; ++s) sets[s] = advised_set(s, lead + (s % 3 == 1 ? -2 * scatter : scatter));
    return chosen(ranked_by(*keyword_trainer().train({}, list_of(sets), {}), advised_set(11, 0).brief));
  };
  EXPECT_THAT(choice_after(0.02, 0), ElementsAre("pca"));
  EXPECT_THAT(choice_after(0.02, 0.07), ElementsAre("knn"));
}

TEST(ProfileJudge, GoesByASetThatIsNearlyTheSameData) {
  std::vector<Experience> sets(9);
  for (std::size_t s = 0; s < 9; ++s) sets[s] = advised_set(s, -0.01);
  sets.push_back(advised_set(14, 0.1));
  const TrainedJudgePtr judge = keyword_trainer().train({}, list_of(sets), {});
  Brief brief = sets.back().brief;
  brief.profile.figures["correlation"] += 0.01;
  EXPECT_THAT(chosen(ranked_by(*judge, brief)), ElementsAre("pca"));
  const std::vector<Candidate> elsewhere = ranked_by(*judge, advised_set(11, 0).brief);
  EXPECT_THAT(chosen(elsewhere), ElementsAre("knn"));
  EXPECT_THAT(elsewhere[0].why, HasSubstr("too thin"));
}

TEST(ProfileJudge, HasAnUncertaintyThatCoversTwoThirdsOfNewSets) {
  Random random(1);
  std::vector<Experience> sets(40);
  for (std::size_t s = 0; s < 40; ++s) sets[s] = advised_set(s, 0, 0.5 + 0.5 * std::pow(random.uniform(), 6));
  double covered = 0;
  for (const ExaminedSet& set : evaluate(keyword_trainer(), {.judges = {{}}}, list_of(sets), {}).sets)
    covered += set.covered / 40;
  EXPECT_NEAR(covered, 0.68, 0.06);
}

TEST(ProfileJudge, SaysWhenDataIsUnlikeItsExperienceAndTakesWhatDidBestOverall) {
  const TrainedJudgePtr judge = keyword_trainer().train({}, MadeUpSets().all, {});
  Brief far = brief_with(0.87);
  far.profile.figures["rows"] = 9;
  std::vector<std::string> warnings;
  EXPECT_THAT(chosen(ranked_by(*judge, far, collecting(warnings))), ElementsAre("knn"));
  far.profile.kind = Kind::series;
  EXPECT_EQ(chosen(ranked_by(*judge, far, collecting(warnings))), chosen(ranked_by(*sop_judge(), far)));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("unlike"), HasSubstr("'rows'")), HasSubstr("no experience")));
}

TEST(ProfileJudge, AlwaysChoosesWithinTheLimitsAndGivesEveryReason) {
  const TrainedJudgePtr judge = keyword_trainer().train({}, MadeUpSets(0.15).all, {});
  EXPECT_TRUE(rc::check([&] {
    Brief brief = brief_with(*rc::gen::inRange(0, 101) / 100.0);
    brief.shortlist = *rc::gen::inRange(1, 5);
    brief.budget_seconds = std::pow(10, *rc::gen::inRange(-40, 10) / 10.0);
    std::vector<Plan> plans = plan_pool(brief);
    plans.resize(*rc::gen::inRange(1, 20));
    std::vector<std::string> warnings;
    const std::vector<Candidate> ranked = judge->rank(plans, brief, collecting(warnings));
    double seconds = 0;
    for (const Candidate& candidate : ranked) {
      RC_ASSERT(!candidate.why.empty() && std::isfinite(candidate.utility));
      if (candidate.chosen) seconds += candidate.estimated_seconds;
    }
    RC_ASSERT(ranked.size() == plans.size());
    RC_ASSERT(!chosen(ranked).empty() && chosen(ranked).size() <= brief.shortlist);
    RC_ASSERT(seconds <= brief.budget_seconds || !warnings.empty());
  }));
}

TEST(SemanticJudge, LearnsWhichWordsOfAPlanSuitWhichTask) {
  const TrainedJudgePtr judge = keyword_trainer().train(semantic(), MadeUpSets().all, {});
  EXPECT_THAT(chosen(ranked_by(*judge, brief_with(0.9))), ElementsAre("pca", "knn", "hbos"));
  EXPECT_THAT(chosen(ranked_by(*judge, brief_with(0.1))), ElementsAre("hbos", "knn", "pca"));
  const std::vector<std::string> outside{"pca: but with a kernel"};
  EXPECT_NEAR(dynamic_cast<const SemanticJudge&>(*judge).rate(outside, "linked", {}).at(0), 0.85, 0.01);
}

TEST(SemanticJudge, ReadsWhatSetsAPlanAndItsDataApart) {
  Plan plan = plan_of("knn");
  EXPECT_THAT(plan_text(plan),
              AllOf(HasSubstr("knn: Flags rows"), HasSubstr("scale standard:"), Not(HasSubstr("impute"))));
  plan.detector.params.values["k"] = 30;
  EXPECT_THAT(plan_text(plan), HasSubstr("Its k is higher than usual."));
  Brief brief = brief_with(0.9);
  EXPECT_THAT(task_text(brief), AllOf(HasSubstr("linked"), Not(HasSubstr("wander"))));
  brief.profile.figures["wandering"] = 0.8;
  EXPECT_THAT(task_text(brief), HasSubstr("The levels wander."));
}

TEST(JudgeFile, GivesTheSameJudgeAndIsRefusedByNameWhenDamaged) {
  for (const JudgeTrainingOptions& training_options : {JudgeTrainingOptions(), semantic()}) {
    const std::string bytes = keyword_trainer().train(training_options, MadeUpSets(0.15).all, {})->serialise();
    EXPECT_EQ(parse_judge(bytes, "", {})->serialise(), bytes);
    for (std::size_t place = 10; place < bytes.size(); place += bytes.size() / 20) {
      std::string changed = bytes;
      changed[place] ^= 0x55;
      for (const std::string& damaged : {changed, bytes.substr(0, place)})
        EXPECT_THAT(refusal([&] { parse_judge(damaged, "my.judge", {}); }), HasSubstr("my.judge is damaged"));
    }
  }
}

TEST(ShippedJudges, HaveLearntFromAllOfTheShippedExperience) {
  std::vector<std::string> warnings;
  const std::vector<Experience> sets = shipped_experience(collecting(warnings));
  EXPECT_THAT(warnings, IsEmpty());
  SetList all;
  std::size_t records = 0;
  for (const Experience& set : sets) {
    all.push_back(&set);
    if (!set.generated) records += set.records.size();
  }
  EXPECT_GE(records, 5000);
  const TrainedJudgePtr fresh = keyword_trainer().train({}, all, {});
  EXPECT_TRUE(shipped_judge(kProfileJudge)->serialise() == fresh->serialise()) << "Run `make experience`";
  EXPECT_EQ(shipped_judge(kSemanticJudge)->training_options().sets, fresh->training_options().sets);
}

TEST(RetrainResult, KeepsTheOldJudgeUnlessTheNewOneValidatesBetter) {
  const JudgeTrainer trainer = keyword_trainer();
  const MadeUpSets sets;
  const auto after = [&](std::ptrdiff_t known) {
    return retrain_judge(trainer, *trainer.train({}, {sets.all.begin(), sets.all.begin() + known}, {}), {}, sets.all,
                         {});
  };
  EXPECT_TRUE(after(4).judge);
  EXPECT_NEAR(after(4).new_auroc, 0.85, 1e-9);
  EXPECT_TRUE(after(7).anything_new);
  EXPECT_FALSE(after(7).judge);
  EXPECT_FALSE(after(8).anything_new);
}

TEST(RetrainResult, TakesAJudgeThatHelpsOnlyOnTheMachineThatTaughtIt) {
  const JudgeTrainer trainer = keyword_trainer();
  std::vector<Experience> sets(9);
  for (std::size_t s = 0; s < 9; ++s) sets[s] = advised_set(s, -0.01);
  const TrainedJudgePtr old = trainer.train({}, list_of(sets), {});
  sets.push_back(advised_set(14, 0.1));
  const RetrainResult outcome = retrain_judge(trainer, *old, {}, list_of(sets), {});
  EXPECT_NEAR(outcome.new_auroc, outcome.old_auroc, 1e-9);
  EXPECT_NEAR(outcome.gain_on_new_sets, 0.1, 1e-9);
  EXPECT_TRUE(outcome.judge);
}

std::map<std::string, JudgeFigures> standings_on(const MadeUpSets& sets) {
  const Evaluation evaluation = evaluate(keyword_trainer(), {.judges = {{}}}, sets.all, {});
  std::map<std::string, JudgeFigures> by_name;
  for (std::size_t c = 0; c < evaluation.contenders.size(); ++c)
    by_name[evaluation.contenders[c]] = evaluation.sections.at(0).standings[c];
  return by_name;
}

TEST(Evaluation, GivesTheFiguresWorkedOutByHand) {
  std::map<std::string, JudgeFigures> standings = standings_on(MadeUpSets());
  const double mean = (0.65 + 0.77 + 0.85) / 3;
  for (const auto& [name, auroc] : {std::pair{"profile judge", 0.85},
                                    {"best fixed plan", 0.77},
                                    {"average of all", mean},
                                    {"random candidate", mean},
                                    {"best in hindsight", 0.85}}) {
    EXPECT_NEAR(standings[name].auroc, auroc, 1e-9) << name;
    EXPECT_NEAR(standings[name].regret, 0.85 - auroc, 1e-9) << name;
    EXPECT_NEAR(standings[name].least_lead, 0.85 - auroc, 1e-9) << name;
  }
}

TEST(Evaluation, LeavesOutWholeGroups) {
  MadeUpSets sets;
  for (Experience& set : sets.owned) set.group = set.brief.task;
  EXPECT_LT(standings_on(sets)["profile judge"].auroc, 0.8);
}

}  // namespace
}  // namespace andon::testing
