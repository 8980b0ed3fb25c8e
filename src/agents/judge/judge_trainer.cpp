#include "agents/judge/judge_trainer.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "agents/judge/semantic_judge.hpp"
#include "agents/judge/trained_judge.hpp"

namespace andon {
namespace {

constexpr double kHarmless = 0.001;     // of the mean AUROC on groups left out
constexpr std::size_t kMostFolds = 64;  // more groups than this are left out several at a time

}  // namespace

SetList sets_where(const SetList& sets, const std::function<bool(const Experience&)>& keep) {
  SetList kept;
  std::ranges::copy_if(sets, std::back_inserter(kept), [&](const Experience* set) { return keep(*set); });
  return kept;
}

std::vector<std::string> groups_of(const SetList& sets) {
  std::vector<std::string> groups;
  for (const Experience* set : sets) {
    if (std::ranges::count(groups, set->group) == 0) groups.push_back(set->group);
  }
  return groups;
}

Choice choice_of(const Judge& judge, const Experience& set, std::size_t offered, std::size_t top) {
  std::vector<Plan> plans(offered);
  std::ranges::transform(std::span(set.records).first(offered), plans.begin(), &Record::plan);
  Brief brief = set.brief;
  brief.shortlist = top;
  Choice choice{.ranked = judge.rank(plans, brief, {.threads = 1})};
  for (const Candidate& candidate : choice.ranked) {
    if (candidate.chosen) choice.records.push_back(std::ranges::find(plans, candidate.plan) - plans.begin());
  }
  while (!set.auroc_of(choice.records)) choice.records.pop_back();  // a longer average than was measured
  choice.auroc = set.auroc_of(choice.records).value_or(0);
  return choice;
}

Choice choice_of(const Judge& judge, const Experience& set) {
  return set.brief.candidates > 0 ? choice_of(judge, set, set.brief.candidates, set.brief.shortlist)
                                  : choice_of(judge, set, set.records.size(), 1);
}

TrainedJudgePtr JudgeTrainer::train(JudgeTrainingOptions training_options, const SetList& sets,
                                    const Context& ctx) const {
  training_options.sets.resize(sets.size());
  std::ranges::transform(sets, training_options.sets.begin(), &Experience::fingerprint);
  if (training_options.sort == kProfileJudge) return train_profile_judge(std::move(training_options), sets, ctx);
  return std::make_shared<SemanticJudge>(std::move(training_options), sets, embeddings_, ctx);
}

TrainedJudgePtr JudgeTrainer::train_without(const SetList& tested, const JudgeTrainingOptions& training_options,
                                            const SetList& sets, const Context& ctx) const {
  const auto teaches = [&](const Experience& set) {
    // The profile judge learns each kind by itself.
    const auto bears_on = [&](const Experience* other) {
      return training_options.sort != kProfileJudge || other->brief.profile.kind == set.brief.profile.kind;
    };
    return std::ranges::count(tested, set.group, &Experience::group) == 0 && std::ranges::any_of(tested, bears_on);
  };
  return train(training_options, sets_where(sets, teaches), ctx);
}

void JudgeTrainer::prepare(const JudgeTrainingOptions& training_options, const SetList& sets,
                           const Context& ctx) const {
  if (training_options.sort != kSemanticJudge) return;
  std::set<std::string> texts;
  for (const Experience* set : sets) {
    texts.insert(task_text(set->brief));
    for (const Record& record : set->records) texts.insert(plan_text(record.plan));
  }
  ctx.progress("Reading plans and tasks");
  embeddings_->of(std::vector(texts.begin(), texts.end()), ctx);
}

double JudgeTrainer::validate(const JudgeTrainingOptions& training_options, const SetList& taught,
                              const SetList& tested, const Context& ctx) const {
  const std::vector<std::string> groups = groups_of(tested);
  const std::size_t folds = std::min(groups.size(), kMostFolds);
  std::vector<double> means(groups.size());
  parallel_task(ctx, "Validating", folds, [&](std::size_t fold) {
    const SetList left_out = sets_where(tested, [&](const Experience& set) {
      return static_cast<std::size_t>(std::ranges::find(groups, set.group) - groups.begin()) % folds == fold;
    });
    const TrainedJudgePtr judge = train_without(left_out, training_options, taught, ctx);
    for (std::size_t g = fold; g < groups.size(); g += folds) {
      const SetList members = sets_where(tested, [&](const Experience& set) { return set.group == groups[g]; });
      for (const Experience* set : members)
        means[g] += choice_of(*judge, *set).auroc / static_cast<double>(members.size());
    }
  });
  return std::accumulate(means.begin(), means.end(), 0.0) /
         static_cast<double>(std::max<std::size_t>(groups.size(), 1));
}

RetrainResult retrain_judge(const JudgeTrainer& trainer, const TrainedJudge& old,
                            const JudgeTrainingOptions& training_options, const SetList& sets, const Context& ctx) {
  const JudgeTrainingOptions& before = old.training_options();
  const SetList seen =
      sets_where(sets, [&](const Experience& set) { return std::ranges::count(before.sets, set.fingerprint()) > 0; });
  if (seen == sets && training_options.width == before.width && training_options.seed == before.seed) return {};
  trainer.prepare(training_options, sets, ctx);
  const SetList tested = sets_where(sets, [](const Experience& set) { return !set.generated; });
  RetrainResult outcome{.anything_new = true,
                        .old_auroc = trainer.validate(before, seen, tested, ctx),
                        .new_auroc = trainer.validate(training_options, sets, tested, ctx),
                        .groups = groups_of(tested).size()};
  if (outcome.new_auroc < outcome.old_auroc - kHarmless) return outcome;
  // Leaving out a machine's group cannot show what its experience does for that machine.
  TrainedJudgePtr judge = trainer.train(training_options, sets, ctx);
  const SetList added = sets_where(tested, [&](const Experience& set) { return std::ranges::count(seen, &set) == 0; });
  for (const Experience* set : added) {
    outcome.gain_on_new_sets +=
        (choice_of(*judge, *set).auroc - choice_of(old, *set).auroc) / static_cast<double>(added.size());
  }
  if (outcome.new_auroc > outcome.old_auroc || outcome.gain_on_new_sets > 0) outcome.judge = std::move(judge);
  return outcome;
}

}  // namespace andon
