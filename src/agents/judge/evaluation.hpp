// Ways of choosing plans, compared on sets whose groups the judges have not seen.
#pragma once

#include "agents/judge/judge_trainer.hpp"

namespace andon {

struct EvaluationOptions {
  std::vector<JudgeTrainingOptions> judges;
  std::vector<std::string> groups;  // to report on; by default all but the generated ones
  std::size_t candidates = kMostCandidates;
};

struct ExaminedSet {
  const Experience* set = nullptr;
  std::vector<double> aurocs;                     // by contender
  std::vector<std::vector<std::size_t>> choices;  // its records, by contender; none for a random one
  bool unfamiliar = false;                        // to the profile judge
  double covered = 0;  // the share of the candidates whose utility lay within its uncertainty of its prediction
};

struct JudgeFigures {
  double auroc = 0;
  double regret = 0;
  /// The mean and a 95% interval of how far the first judge is ahead, on the same sets.
  double lead = 0;
  double least_lead = 0;
  double most_lead = 0;
};

struct Section {
  std::string title;
  std::size_t sets = 0;
  std::size_t groups = 0;
  std::vector<JudgeFigures> standings;  // by contender
};

struct Evaluation {
  std::vector<std::string> contenders;  // the first is the judge that leads are of, and the last is hindsight
  std::vector<ExaminedSet> sets;
  std::vector<Section> sections;  // one per kind of data and task, then the mean of those
  std::string winner;
};

/// `sets` must outlive the result.
Evaluation evaluate(const JudgeTrainer& trainer, const EvaluationOptions& evaluation_options, const SetList& sets,
                    const Context& ctx);

// Means over examined sets, with paired intervals from drawing whole groups anew.

/// Gives the title of the section that a set counts in.
std::string section_of(const Experience& set);

/// Series are averaged by group first, since a group is one plant or source. With several sections, the last is their
/// mean.
std::vector<Section> standings(std::span<const ExaminedSet> sets, std::uint64_t seed);

}  // namespace andon
