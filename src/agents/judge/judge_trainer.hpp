// Trains judges, and tries them on sets that they have not seen.
#pragma once

#include "agents/judge/semantic_judge.hpp"
#include "agents/judge/trained_judge.hpp"

namespace andon {

SetList sets_where(const SetList& sets, const std::function<bool(const Experience&)>& keep);

/// Gives each group once, in order of appearance.
std::vector<std::string> groups_of(const SetList& sets);

struct Choice {
  std::vector<std::size_t> records;  // chosen, best first
  std::vector<Candidate> ranked;
  double auroc = 0;
};

/// Gives what a judge makes of a set's first `offered` records, of which it may average `top`.
Choice choice_of(const Judge& judge, const Experience& set, std::size_t offered, std::size_t top);

/// As that, of the set's candidates. The outcomes of runs have none and few averages, so one plan is chosen of all.
Choice choice_of(const Judge& judge, const Experience& set);

class JudgeTrainer {
 public:
  explicit JudgeTrainer(std::shared_ptr<Embeddings> embeddings) : embeddings_(std::move(embeddings)) {}

  /// `training_options.sets` is set from `sets`.
  TrainedJudgePtr train(JudgeTrainingOptions training_options, const SetList& sets, const Context& ctx) const;
  /// Gives a judge for `tested`, which has seen none of their groups.
  TrainedJudgePtr train_without(const SetList& tested, const JudgeTrainingOptions& training_options,
                                const SetList& sets, const Context& ctx) const;
  /// Computes ahead what training on them needs, on all threads. Throws ErrorCode::unavailable.
  void prepare(const JudgeTrainingOptions& training_options, const SetList& sets, const Context& ctx) const;
  /// Gives the mean AUROC over the groups of `tested`, each left out in turn from a judge trained on `taught`.
  double validate(const JudgeTrainingOptions& training_options, const SetList& taught, const SetList& tested,
                  const Context& ctx) const;

 private:
  std::shared_ptr<Embeddings> embeddings_;
};

struct RetrainResult {
  TrainedJudgePtr judge;  // the new one, if it validates better, or as well and does better on the new sets
  bool anything_new = false;
  double old_auroc = 0;
  double new_auroc = 0;
  std::size_t groups = 0;
  double gain_on_new_sets = 0;  // in mean AUROC, by a judge that has seen them
};

/// Compares a judge with one made from all of `sets`, on those that are not generated.
RetrainResult retrain_judge(const JudgeTrainer& trainer, const TrainedJudge& old,
                            const JudgeTrainingOptions& training_options, const SetList& sets, const Context& ctx);

}  // namespace andon
