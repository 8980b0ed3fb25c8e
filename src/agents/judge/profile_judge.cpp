#include "agents/judge/trained_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "agents/agents.hpp"
#include "agents/judge/likeness.hpp"
#include "agents/judge/shortlist.hpp"
#include "agents/judge/term_regression.hpp"
#include "core/parsing.hpp"
#include "methods/catalogue.hpp"
#include "numeric/linalg.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

// Chooses the plans that should do best together.

/// What two plans reach when averaged, less the mean of what each reaches alone.
using PairGain = std::function<double(const Plan&, const Plan&)>;

constexpr double kCostWeight = 0.01;  // the utility lost by taking the whole budget
constexpr double kFavour = 0.05;
constexpr double kUnaffordable = -HUGE_VAL;

using Members = std::uint32_t;  // a bit per candidate

bool has(Members members, std::size_t index) { return (members >> index & 1U) != 0; }

/// Gives the worth of every set of candidates. An average of n keeps 1/n of its members' own errors, so it gains 2 (1 -
/// 1/n) times what their pairs do.
std::vector<double> worth_of_all(std::span<Candidate> candidates, const PairGain& gain, std::span<const Plan> favoured,
                                 const Brief& brief) {
  Dense gains(candidates.size(), candidates.size());
  std::vector<bool> is_favoured(candidates.size());
  Members leaders = 0;
  for (std::size_t a = 0; a < candidates.size(); ++a) {
    leaders |= can_lead(candidates[a].plan) ? Members{1} << a : 0;
    is_favoured[a] = std::ranges::count(favoured, candidates[a].plan) > 0;
    for (std::size_t b = 0; b < a; ++b) gains(a, b) = gain(candidates[a].plan, candidates[b].plan);
  }
  std::vector<double> worth(std::size_t{1} << candidates.size(), kUnaffordable);
  for (Members members = 1; members < worth.size(); ++members) {
    const auto count = static_cast<double>(std::popcount(members));
    if (count > static_cast<double>(brief.shortlist) || (members & leaders) == 0) continue;
    double sum = 0;
    double seconds = 0;
    for (std::size_t a = 0; a < candidates.size(); ++a) {
      if (!has(members, a)) continue;
      seconds += candidates[a].estimated_seconds - shared_seconds(candidates[a].plan, candidates, brief);
      candidates[a].chosen = true;
      sum += candidates[a].utility / count + (is_favoured[a] ? kFavour : 0);
      for (std::size_t b = 0; b < a; ++b) sum += has(members, b) ? 4 * gains(a, b) / (count * count) : 0;
    }
    for (Candidate& candidate : candidates) candidate.chosen = false;
    if (seconds <= brief.budget_seconds) worth[members] = sum - kCostWeight * seconds / brief.budget_seconds;
  }
  return worth;
}

std::string by_how_much(double loss) { return loss < 0.0005 ? "slightly" : fmt::format("{:.3f}", loss); }

/// `loss` is that of the best shortlist which decides otherwise on this candidate.
std::string reason(const Candidate& candidate, double loss, bool alone, const Brief& brief) {
  if (!candidate.chosen && std::isinf(loss) && !can_lead(candidate.plan))
    return "There is no room for it beside a plan that finds local defects.";
  if (!candidate.chosen && std::isinf(loss)) {
    return fmt::format("Its estimated {:.2g} s does not fit the budget of {:.3g} s.", candidate.estimated_seconds,
                       brief.budget_seconds);
  }
  if (!candidate.chosen)
    return fmt::format("By experience and advice, any choice with it should do {} worse.", by_how_much(loss));
  const auto advice = std::ranges::find(brief.sop.methods, candidate.plan.detector.method, &Recommendation::method);
  std::string text = advice == brief.sop.methods.end() ? "" : advice->why + ' ';
  text += std::isinf(loss)
              ? "No other plan fits the budget."
              : fmt::format("By experience and advice, any choice without it should do {} worse.", by_how_much(loss));
  if (alone && brief.shortlist > 1 && !std::isinf(loss)) text += " No average that fits the budget should beat it.";
  return text;
}

/// Tries every shortlist of the best kMostCandidates that fits the budget. The candidates have their utilities and
/// costs. They end up with reasons, the chosen first, and else by utility.
/// Each plan of `favoured` that it holds adds to its worth.
void choose_complements(std::vector<Candidate>& candidates, const PairGain& gain, std::span<const Plan> favoured,
                        const Brief& brief, const Context& ctx) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::utility);
  std::ranges::stable_partition(
      candidates, [&](const Candidate& candidate) { return std::ranges::count(favoured, candidate.plan) > 0; });
  const auto weighed = std::span(candidates).first(std::min(candidates.size(), kMostCandidates));
  const std::vector<double> worth = worth_of_all(weighed, gain, favoured, brief);
  const auto best = static_cast<Members>(std::ranges::max_element(worth) - worth.begin());
  if (best == 0) {
    std::ranges::stable_sort(candidates, std::greater{}, &Candidate::utility);
    return choose_in_order(candidates, brief, ctx);
  }

  for (Candidate& candidate : candidates) candidate.why = "Too many others should do better.";
  for (std::size_t c = 0; c < weighed.size(); ++c) {
    weighed[c].chosen = has(best, c);
    double otherwise = kUnaffordable;
    for (Members members = 1; members < worth.size(); ++members) {
      if (has(members, c) != weighed[c].chosen) otherwise = std::max(otherwise, worth[members]);
    }
    weighed[c].why = reason(weighed[c], worth[best] - otherwise, std::has_single_bit(best), brief);
  }
  std::ranges::stable_sort(candidates, std::greater{},
                           [](const Candidate& candidate) { return std::pair(candidate.chosen, candidate.utility); });
}

constexpr double kRidge = 0.3;  // in sets
constexpr double kPairRidge = 1;
constexpr double kSopWeight = 0.04;      // the utility of a full recommendation
constexpr std::size_t kEnoughSets = 15;  // of a kind of data
constexpr double kMostSensorsOfOneMachine = 12;
constexpr double kDoubt = 0.02;  // the utility lost by a plan unlike those of its experience
// Leads and gains are cut to this, or one set on which a plan is a freak success would decide for all.
constexpr double kMostLead = 0.1;

/// A fault of one machine is often a small lasting shift of one sensor. The cards' plans raise the alarm on those,
/// which the experience cannot tell: it records how faults rank, and few public series have such faults.
bool is_one_machine(const Profile& profile) {
  const Figures& figures = profile.figures;
  if (profile.kind != Kind::series || !figures.contains("columns") || !figures.contains("discreteness")) return false;
  const double sensors = std::round(std::pow(10, figures.at("columns")) * (1 - figures.at("discreteness")));
  return sensors >= 2 && sensors <= kMostSensorsOfOneMachine;
}

/// Gives the SOP's shortlist, where experience is a poor guide.
std::vector<Plan> favoured(std::span<const Plan> plans, const Brief& brief, std::size_t known_sets) {
  if (brief.sop.methods.empty() || (known_sets >= kEnoughSets && !is_one_machine(brief.profile))) return {};
  std::vector<Plan> advised;
  for (const Candidate& candidate : sop_judge()->rank(plans, brief, {})) {
    if (candidate.chosen && support(candidate.plan, brief.sop) > 0) advised.push_back(candidate.plan);
  }
  return advised;
}

std::string core_of(const Plan& plan) { return plan.features.method + '>' + plan.detector.method; }

// Saved judges hold these names, so they keep their meanings.
Terms terms_of(const Plan& plan) {
  Terms terms{plan.detector.method, plan.features.method, core_of(plan)};
  for (const Step& step : plan.prepare) {
    if ((method_named(step.method).provides & kScaled) != 0)
      terms.insert(terms.end(), {step.method, step.method + '>' + plan.detector.method});
  }
  for (const Step* step : {&plan.features, &plan.detector}) {
    for (const ParamSpec& spec : method_named(step->method).params) {
      const double value = step->params.values.at(std::string(spec.name));
      // Settings within a factor of about two are one term.
      if (value != spec.preset)
        terms.push_back(fmt::format("{}.{}~{}", step->method, spec.name, value > 0 ? std::ilogb(value) : -99));
    }
  }
  return terms;
}

Terms terms_of(const Plan& a, const Plan& b) {
  const auto both = [](const std::string& one, const std::string& other) {
    return std::min(one, other) + '+' + std::max(one, other);
  };
  Terms terms{"any", core_of(a), core_of(b), both(core_of(a), core_of(b))};
  if (a.detector.method == b.detector.method) terms.emplace_back("same detector");
  if (a.features.method == b.features.method) terms.emplace_back("same features");
  return terms;
}

/// Gives the median of the candidates, or without those of all records.
double usual_utility(const Experience& set) {
  std::vector<double> utilities(set.brief.candidates > 0 ? set.brief.candidates : set.records.size());
  for (std::size_t r = 0; r < utilities.size(); ++r) utilities[r] = set.utility(set.records[r]);
  return quantile(utilities, 0.5);
}

/// What the judge knows of one kind of data.
struct Knowledge {
  KnownProfiles profiles;
  TermRegression utilities{true};
  TermRegression gains{false};  // the AUROC of two plans averaged, less the mean of theirs

  void learn(const Experience& set, double weight) {
    profiles.add(set.brief.profile, weight);
    utilities.begin_set();
    const double usual = usual_utility(set);
    for (const Record& record : set.records)
      utilities.add(terms_of(record.plan), std::clamp(set.utility(record), usual - kMostLead, usual + kMostLead));
    gains.begin_set();
    for (const Average& average : set.averages) {
      if (average.records.size() != 2) continue;
      const Record& a = set.records[average.records[0]];
      const Record& b = set.records[average.records[1]];
      gains.add(terms_of(a.plan, b.plan), std::clamp(average.auroc - (a.auroc + b.auroc) / 2, -kMostLead, kMostLead));
    }
  }
};

class ProfileJudge final : public TrainedJudge {
 public:
  ProfileJudge(JudgeTrainingOptions training_options, std::map<Kind, Knowledge> kinds)
      : TrainedJudge(std::move(training_options)), kinds_(std::move(kinds)) {}

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    const auto found = kinds_.find(brief.profile.kind);
    if (found == kinds_.end() || found->second.profiles.size() == 0) {
      ctx.warn("The judge has no experience of this kind of data, so it goes by the SOP.");
      return sop_judge()->rank(plans, brief, ctx);
    }
    const Knowledge& knowledge = found->second;
    const std::string strange = knowledge.profiles.strangeness(brief.profile);
    if (!strange.empty())
      ctx.warn(fmt::format("This data is unlike the judge's experience: {}. So it takes what did best on all sets.",
                           strange));
    const std::vector<double> weights = knowledge.profiles.weights_for(brief.profile);
    const TermRegression::Fit utility = knowledge.utilities.solve(weights, kRidge);
    const TermRegression::Fit gain = knowledge.gains.solve(weights, kPairRidge);

    std::vector<Candidate> candidates = costed(plans, brief);
    double most_support = -HUGE_VAL;
    for (const Plan& plan : plans) most_support = std::max(most_support, support(plan, brief.sop));
    for (Candidate& candidate : candidates) {
      const Terms terms = terms_of(candidate.plan);
      candidate.utility = utility(terms) + kSopWeight * (support(candidate.plan, brief.sop) - most_support);
      if (is_untried(candidate.plan, brief)) candidate.utility -= kDoubt;
      if (strange.empty()) candidate.uncertainty = utility.deviation(terms);
    }
    choose_complements(
        candidates, [&](const Plan& a, const Plan& b) { return gain(terms_of(a, b)); },
        favoured(plans, brief, knowledge.profiles.size()), brief, ctx);
    for (Candidate& candidate : candidates) {
      if (!utility.knows(terms_of(candidate.plan))) candidate.why += " The judge has no experience of this detector.";
    }
    return candidates;
  }

 private:
  void save(Writer out) const override {
    for (const auto& [kind, knowledge] : kinds_) {
      Writer saved = out.append("kinds");
      saved.text("kind", name_of(kind));
      knowledge.profiles.save(saved.child("profiles"));
      knowledge.utilities.save(saved.child("utilities"));
      knowledge.gains.save(saved.child("gains"));
    }
  }

  std::map<Kind, Knowledge> kinds_;
};

}  // namespace

TrainedJudgePtr train_profile_judge(JudgeTrainingOptions training_options, const SetList& sets) {
  std::map<Kind, Knowledge> kinds;
  const std::vector<double> weights = set_weights(sets);
  for (std::size_t s = 0; s < sets.size(); ++s) kinds[sets[s]->brief.profile.kind].learn(*sets[s], weights[s]);
  return std::make_shared<ProfileJudge>(std::move(training_options), std::move(kinds));
}

TrainedJudgePtr load_profile_judge(JudgeTrainingOptions training_options, const Reader& in) {
  std::map<Kind, Knowledge> kinds;
  for (const Reader& saved : in.list("kinds")) {
    const std::optional<Kind> kind = kind_named(saved.text("kind"));
    Reader::require(kind.has_value(), "kind");
    KnownProfiles profiles(saved.child("profiles"));
    const std::size_t sets = profiles.size();
    kinds[*kind] = {std::move(profiles), {true, saved.child("utilities"), sets}, {false, saved.child("gains"), sets}};
  }
  return std::make_shared<ProfileJudge>(std::move(training_options), std::move(kinds));
}

}  // namespace andon
