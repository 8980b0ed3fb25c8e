#include "agents/judge/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agents/judge/shortlist.hpp"
#include "core/text.hpp"
#include "numeric/linalg.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using Records = std::vector<std::size_t>;

/// Gives what stays the same in a plan from set to set.
std::string outline(const Plan& plan) {
  return fmt::format("{} {} {}", plan.features.method, plan.detector.method, scaling_of(plan));
}

double mean_auroc(std::span<const Record> records) {
  double sum = 0;
  for (const Record& record : records) sum += record.auroc;
  return sum / static_cast<double>(records.size());
}

/// Gives the candidate that was furthest above the mean candidate on the other real sets of its sort. A set that did
/// not run it counts as average.
std::size_t best_fixed(const Experience& set, std::size_t offered, const SetList& taught) {
  const SetList alike = sets_where(taught, [&](const Experience& other) {
    return !other.generated && other.brief.candidates > 0 && section_of(other) == section_of(set);
  });
  const std::vector<double> weights = set_weights(alike);
  std::map<std::string, double> leads;
  for (std::size_t s = 0; s < alike.size(); ++s) {
    const double mean = mean_auroc(std::span(alike[s]->records).first(alike[s]->brief.candidates));
    for (const Record& record : alike[s]->records) leads[outline(record.plan)] += weights[s] * (record.auroc - mean);
  }
  const auto candidates = std::span(set.records).first(offered);
  return std::ranges::max_element(candidates, {}, [&](const Record& record) { return leads[outline(record.plan)]; }) -
         candidates.begin();
}

/// Gives the best of all that a judge could have chosen.
Records best_in_hindsight(const Experience& set, std::size_t offered) {
  const auto candidates = std::span(set.records).first(offered);
  Records best{static_cast<std::size_t>(std::ranges::max_element(candidates, {}, &Record::auroc) - candidates.begin())};
  for (const Average& average : set.averages) {
    const bool possible = average.records.size() <= set.brief.shortlist && average.records.back() < offered;
    if (possible && average.auroc > set.auroc_of(best)) best = average.records;
  }
  return best;
}

void check_uncertainty(ExaminedSet& examined, const std::vector<Candidate>& ranked) {
  examined.unfamiliar = !ranked[0].uncertainty;
  for (const Candidate& candidate : ranked) {
    const double utility =
        examined.set->utility(*std::ranges::find(examined.set->records, candidate.plan, &Record::plan));
    if (std::abs(utility - candidate.utility) <= candidate.uncertainty) examined.covered += 1.0 / std::ssize(ranked);
  }
}

/// Adds the results in the order of `contenders_of`.
void examine(ExaminedSet& examined, std::span<const TrainedJudgePtr> judges, std::size_t most_offered,
             const SetList& taught) {
  const Experience& set = *examined.set;
  const std::size_t offered = std::min(most_offered, set.brief.candidates);
  const auto enter = [&](Records records) {
    examined.aurocs.push_back(records.empty() ? mean_auroc(std::span(set.records).first(offered))
                                              : set.auroc_of(records).value_or(NAN));
    examined.choices.push_back(std::move(records));
  };
  for (const TrainedJudgePtr& judge : judges) {
    const Choice choice = choice_of(*judge, set, offered, set.brief.shortlist);
    if (judge->training_options().sort == kProfileJudge) check_uncertainty(examined, choice.ranked);
    enter(choice.records);
    enter(choice_of(*judge, set, offered, 1).records);
  }
  enter(choice_of(*sop_judge(), set, offered, set.brief.shortlist).records);
  enter(choice_of(*no_judge(), set, offered, set.brief.shortlist).records);
  enter({best_fixed(set, offered, taught)});
  Records all(offered);
  std::iota(all.begin(), all.end(), 0);
  enter(all);
  enter({});
  enter(best_in_hindsight(set, offered));
}

std::vector<std::string> contenders_of(const EvaluationOptions& evaluation_options) {
  std::vector<std::string> names;
  for (const JudgeTrainingOptions& judge : evaluation_options.judges)
    names.insert(names.end(), {judge.sort + " judge", judge.sort + " judge, one plan"});
  names.insert(names.end(),
               {"sop judge", "no judge", "best fixed plan", "average of all", "random candidate", "best in hindsight"});
  return names;
}

SetList sets_to_examine(const EvaluationOptions& evaluation_options, const SetList& sets) {
  const SetList collected = sets_where(sets, [](const Experience& set) { return set.brief.candidates > 0; });
  const std::vector<std::string> known = groups_of(collected);
  for (const std::string& group : evaluation_options.groups) {
    if (std::ranges::count(known, group) > 0) continue;
    throw Error(ErrorCode::bad_usage, fmt::format("No experience was collected on a group '{}'", group),
                "Choose from " + quoted_list(known, known.size()));
  }
  SetList wanted = sets_where(collected, [&](const Experience& set) {
    return evaluation_options.groups.empty() ? !set.generated
                                             : std::ranges::count(evaluation_options.groups, set.group) > 0;
  });
  if (wanted.empty()) {
    throw Error(ErrorCode::bad_usage, "There is no set whose candidates were all run", "Run `andon judge collect`");
  }
  return wanted;
}

constexpr std::size_t kDraws = 2000;

struct Group {
  std::vector<double> sums;  // by contender
  double sets = 0;
};

/// Gives the mean AUROC of each contender. Row 0 is of the groups as they are, and each other row is of a draw.
Dense means_of(const std::vector<Group>& groups, bool by_group, Random& random) {
  Dense means(1 + kDraws, groups[0].sums.size());
  for (std::size_t draw = 0; draw < means.rows; ++draw) {
    double total = 0;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const Group& group = groups[draw == 0 ? g : random.below(groups.size())];
      const double weight = by_group ? 1 / group.sets : 1;
      total += weight * group.sets;
      for (std::size_t c = 0; c < means.cols; ++c) means(draw, c) += weight * group.sums[c];
    }
    for (std::size_t c = 0; c < means.cols; ++c) means(draw, c) /= total;
  }
  return means;
}

std::vector<JudgeFigures> summarised(const Dense& means, std::size_t groups) {
  std::vector<JudgeFigures> all;
  for (std::size_t c = 0; c < means.cols; ++c) {
    JudgeFigures& standing =
        all.emplace_back(means(0, c), means(0, means.cols - 1) - means(0, c), means(0, 0) - means(0, c), NAN, NAN);
    if (groups < 2 || std::isnan(standing.lead)) continue;
    std::vector<double> leads(kDraws);
    for (std::size_t draw = 0; draw < kDraws; ++draw) leads[draw] = means(1 + draw, 0) - means(1 + draw, c);
    leads = readings(leads);
    standing.least_lead = quantile(leads, 0.025);
    standing.most_lead = quantile(leads, 0.975);
  }
  return all;
}

}  // namespace

Evaluation evaluate(const JudgeTrainer& trainer, const EvaluationOptions& evaluation_options, const SetList& sets,
                    const Context& ctx) {
  const SetList wanted = sets_to_examine(evaluation_options, sets);
  Evaluation evaluation{.contenders = contenders_of(evaluation_options)};
  for (const Experience* set : wanted) evaluation.sets.push_back({set});
  const std::vector<std::string> groups = groups_of(wanted);
  parallel_task(ctx, "Leaving out groups", groups.size(), [&](std::size_t g) {
    const SetList taught = sets_where(sets, [&](const Experience& set) { return set.group != groups[g]; });
    const SetList tested = sets_where(wanted, [&](const Experience& set) { return set.group == groups[g]; });
    std::vector<TrainedJudgePtr> judges(evaluation_options.judges.size());
    std::ranges::transform(evaluation_options.judges, judges.begin(),
                           [&](const JudgeTrainingOptions& training_options) {
                             return trainer.train_without(tested, training_options, sets, ctx);
                           });
    for (ExaminedSet& examined : evaluation.sets) {
      if (examined.set->group == groups[g]) examine(examined, judges, evaluation_options.candidates, taught);
    }
  });
  evaluation.sections = standings(evaluation.sets, ctx.seed);
  const std::vector<JudgeFigures>& overall = evaluation.sections.back().standings;
  const auto best = std::ranges::max_element(overall.begin(), overall.end() - 1, {}, &JudgeFigures::auroc);
  evaluation.winner = evaluation.contenders[best - overall.begin()];
  return evaluation;
}

std::string section_of(const Experience& set) {
  const Profile& profile = set.brief.profile;
  const bool alone = profile.task_type == kUnsupervised && profile.kind != Kind::graph;
  return std::string(name_of(profile.kind)) + (profile.kind == Kind::series ? "" : "s") +
         (alone ? " without a history" : "");
}

std::vector<Section> standings(std::span<const ExaminedSet> sets, std::uint64_t seed) {
  std::map<std::pair<Kind, std::string>, std::map<std::string, Group>> sorted;
  for (const ExaminedSet& examined : sets) {
    Group& group = sorted[{examined.set->brief.profile.kind, section_of(*examined.set)}][examined.set->group];
    group.sums.resize(examined.aurocs.size());
    std::ranges::transform(group.sums, examined.aurocs, group.sums.begin(), std::plus{});
    ++group.sets;
  }
  Random random(seed);
  std::vector<Section> sections;
  Dense overall(1 + kDraws, sets[0].aurocs.size());
  for (const auto& [sort, by_name] : sorted) {
    Section& section = sections.emplace_back(sort.second, 0, by_name.size());
    std::vector<Group> groups;
    for (const auto& [name, group] : by_name) section.sets += static_cast<std::size_t>(groups.emplace_back(group).sets);
    const Dense means = means_of(groups, sort.first == Kind::series, random);
    section.standings = summarised(means, groups.size());
    for (std::size_t i = 0; i < means.values.size(); ++i)
      overall.values[i] += means.values[i] / static_cast<double>(sorted.size());
  }
  if (sections.size() == 1) return sections;
  SetList all(sets.size());
  std::ranges::transform(sets, all.begin(), &ExaminedSet::set);
  const std::size_t most_groups = std::ranges::max(sections, {}, &Section::groups).groups;
  sections.push_back({"mean of these", sets.size(), groups_of(all).size(), summarised(overall, most_groups)});
  return sections;
}

}  // namespace andon
