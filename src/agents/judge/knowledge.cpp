#include "agents/judge/knowledge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agents/judge/complements.hpp"
#include "agents/judge/shortlist.hpp"
#include "agents/judge/trained_judge.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr double kRidge = 0.3;  // in sets
constexpr double kPairRidge = 1;
constexpr double kDoubt = 0.02;  // the utility lost by a plan unlike those of its experience
constexpr double kMostGain = 0.1;
constexpr double kCautionDecay = 5;  // per group of sets that are as good as the same data

std::string core_of(const Plan& plan) { return plan.features.method + '>' + plan.detector.method; }

// Saved judges hold these names, so they keep their meanings.
Terms terms_of(const Plan& plan) {
  Terms terms{plan.detector.method, plan.features.method, core_of(plan)};
  if (const std::string scaling(scaling_of(plan)); !scaling.empty())
    terms.insert(terms.end(), {scaling, scaling + '>' + plan.detector.method});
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

std::vector<Plan> advised(std::span<const Plan> plans, const Brief& brief) {
  std::vector<Plan> shortlist;
  for (const Candidate& candidate : sop_judge()->rank(plans, brief, {})) {
    if (candidate.chosen && support(candidate.plan, brief.sop) > 0) shortlist.push_back(candidate.plan);
  }
  return shortlist;
}

}  // namespace

Knowledge::Knowledge(const SetList& sets) {
  const std::vector<double> weights = set_weights(sets);
  for (std::size_t s = 0; s < sets.size(); ++s) learn(*sets[s], weights[s]);
}

Knowledge::Knowledge(const Reader& in)
    : profiles_(in.child("profiles")),
      utilities_(true, in.child("utilities"), profiles_.size()),
      gains_(false, in.child("gains"), profiles_.size()) {}

void Knowledge::save(Writer& out) const {
  profiles_.save(out.child("profiles"));
  utilities_.save(out.child("utilities"));
  gains_.save(out.child("gains"));
}

void Knowledge::learn(const Experience& set, double weight) {
  profiles_.add(set.brief.profile, weight);
  utilities_.begin_set();
  const double usual = set.usual_utility();
  for (const Record& record : set.records) utilities_.add(terms_of(record.plan), usual + set.lead(record, usual));
  gains_.begin_set();
  for (const Average& average : set.averages) {
    if (average.records.size() != 2) continue;
    const Record& a = set.records[average.records[0]];
    const Record& b = set.records[average.records[1]];
    gains_.add(terms_of(a.plan, b.plan), std::clamp(average.auroc - (a.auroc + b.auroc) / 2, -kMostGain, kMostGain));
  }
}

Expectation Knowledge::expect(const Profile& profile, double reach) const {
  const std::vector<double> weights = profiles_.weights_for(profile, reach);
  return {utilities_.solve(weights, kRidge), gains_.solve(weights, kPairRidge), profiles_.strangeness(profile),
          profiles_.familiarity(profile)};
}

std::vector<Candidate> Expectation::rank(std::span<const Plan> plans, const Brief& brief, const JudgeSettings& settings,
                                         const Context& ctx) const {
  std::vector<Candidate> candidates = costed(plans, brief);
  double most_support = -HUGE_VAL;
  for (const Plan& plan : plans) most_support = std::max(most_support, support(plan, brief.sop));
  for (Candidate& candidate : candidates) {
    const Terms terms = terms_of(candidate.plan);
    candidate.utility = utility(terms) + settings.sop_weight * (support(candidate.plan, brief.sop) - most_support);
    if (is_untried(candidate.plan, brief)) candidate.utility -= kDoubt;
    if (strangeness.empty()) candidate.uncertainty = settings.widening * utility.deviation(terms);
  }
  choose_complements(
      candidates, [&](const Plan& a, const Plan& b) { return gain(terms_of(a, b)); },
      {advised(plans, brief),
       strangeness.empty() ? settings.caution * std::exp(-kCautionDecay * familiarity) : kFullCaution},
      brief, ctx);
  for (Candidate& candidate : candidates) {
    if (!utility.knows(terms_of(candidate.plan))) candidate.why += " The judge has no experience of this detector.";
  }
  return candidates;
}

}  // namespace andon
