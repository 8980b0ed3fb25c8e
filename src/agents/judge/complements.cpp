#include "agents/judge/complements.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "agents/judge/shortlist.hpp"
#include "numeric/linalg.hpp"

namespace andon {
namespace {

constexpr double kCostWeight = 0.01;      // the utility lost by taking the whole budget
constexpr double kMostOverBetter = 0.01;  // by which the average of two plans may beat the better one
constexpr double kDecidingBonus = 0.01;
constexpr double kUnaffordable = -HUGE_VAL;

using Members = std::uint32_t;  // a bit per candidate

bool has(Members members, std::size_t index) { return (members >> index & 1U) != 0; }

/// Gives the worth of every set of candidates. An average of n keeps 1/n of its members' own errors, so it gains 2 (1 -
/// 1/n) times what their pairs do.
std::vector<double> worth_of_all(std::span<Candidate> candidates, const PairGain& gain, const Favoured& favoured,
                                 const Brief& brief) {
  Dense gains(candidates.size(), candidates.size());
  std::vector<bool> is_favoured(candidates.size());
  Members leaders = 0;
  for (std::size_t a = 0; a < candidates.size(); ++a) {
    leaders |= can_lead(candidates[a].plan) ? Members{1} << a : 0;
    is_favoured[a] = favoured.holds(candidates[a].plan);
    for (std::size_t b = 0; b < a; ++b) {
      // A large gain was learnt where one of the two failed, so it holds only where their utilities differ as much.
      gains(a, b) = std::min(gain(candidates[a].plan, candidates[b].plan),
                             std::abs(candidates[a].utility - candidates[b].utility) / 2 + kMostOverBetter);
    }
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
      sum += candidates[a].utility / count + (is_favoured[a] ? favoured.bonus : 0);
      for (std::size_t b = 0; b < a; ++b) sum += has(members, b) ? 4 * gains(a, b) / (count * count) : 0;
    }
    for (Candidate& candidate : candidates) candidate.chosen = false;
    if (seconds <= brief.budget_seconds) worth[members] = sum - kCostWeight * seconds / brief.budget_seconds;
  }
  return worth;
}

std::string by_how_much(double loss) { return loss < 0.0005 ? "slightly" : fmt::format("{:.3f}", loss); }

/// `loss` is that of the best shortlist which decides otherwise on this candidate. `by_advice` says that it is mostly a
/// lost bonus, and so no prediction.
std::string reason(const Candidate& candidate, double loss, bool alone, bool by_advice, const Brief& brief) {
  if (!candidate.chosen && std::isinf(loss) && !can_lead(candidate.plan))
    return "There is no room for it beside a plan that finds local defects.";
  if (!candidate.chosen && std::isinf(loss)) {
    return fmt::format("Its estimated {:.2g} s does not fit the budget of {:.3g} s.", candidate.estimated_seconds,
                       brief.budget_seconds);
  }
  if (!candidate.chosen && by_advice) return "The SOP prefers other plans, and experience is too thin to overrule it.";
  if (!candidate.chosen)
    return fmt::format("By experience and advice, any choice with it should do {} worse.", by_how_much(loss));
  const auto advice = std::ranges::find(brief.sop.methods, candidate.plan.detector.method, &Recommendation::method);
  std::string text = advice == brief.sop.methods.end() ? "" : advice->why + ' ';
  if (by_advice && !std::isinf(loss)) return text + "The SOP prefers it, and experience is too thin to overrule that.";
  text += std::isinf(loss)
              ? "No other plan fits the budget."
              : fmt::format("By experience and advice, any choice without it should do {} worse.", by_how_much(loss));
  if (alone && brief.shortlist > 1 && !std::isinf(loss)) text += " No average that fits the budget should beat it.";
  return text;
}

}  // namespace

void choose_complements(std::vector<Candidate>& candidates, const PairGain& gain, const Favoured& favoured,
                        const Brief& brief, const Context& ctx) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::utility);
  std::ranges::stable_partition(candidates, [&](const Candidate& candidate) { return favoured.holds(candidate.plan); });
  const auto weighed = std::span(candidates).first(std::min(candidates.size(), kMostCandidates));
  const std::vector<double> worth = worth_of_all(weighed, gain, favoured, brief);
  const auto best = static_cast<Members>(std::ranges::max_element(worth) - worth.begin());
  if (best == 0) {
    std::ranges::stable_sort(candidates, std::greater{}, &Candidate::utility);
    return choose_in_order(candidates, brief, ctx);
  }

  const bool by_advice = favoured.bonus >= kDecidingBonus &&
                         static_cast<std::size_t>(std::popcount(best)) == favoured.plans.size() &&
                         std::ranges::all_of(favoured.plans, [&](const Plan& plan) {
                           return has(best, std::ranges::find(weighed, plan, &Candidate::plan) - weighed.begin());
                         });
  for (Candidate& candidate : candidates) candidate.why = "Too many others should do better.";
  for (std::size_t c = 0; c < weighed.size(); ++c) {
    weighed[c].chosen = has(best, c);
    double otherwise = kUnaffordable;
    for (Members members = 1; members < worth.size(); ++members) {
      if (has(members, c) != weighed[c].chosen) otherwise = std::max(otherwise, worth[members]);
    }
    weighed[c].why = reason(weighed[c], worth[best] - otherwise, std::has_single_bit(best), by_advice, brief);
  }
  std::ranges::stable_sort(candidates, std::greater{},
                           [](const Candidate& candidate) { return std::pair(candidate.chosen, candidate.utility); });
}

}  // namespace andon
