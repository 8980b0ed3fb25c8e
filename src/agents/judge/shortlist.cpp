#include "agents/judge/shortlist.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"

namespace andon {

std::vector<Candidate> costed(std::span<const Plan> plans, const Brief& brief) {
  std::vector<Candidate> candidates;
  for (const Plan& plan : plans) {
    candidates.push_back(
        {.plan = plan, .estimated_seconds = estimated_seconds(plan, brief.fitting, brief.scored_rows)});
  }
  return candidates;
}

double shared_seconds(const Plan& plan, std::span<const Candidate> others, const Brief& brief) {
  const bool shared = is_image_plan(plan) && std::ranges::any_of(others, [&](const Candidate& other) {
                        return other.chosen && other.plan.features == plan.features;
                      });
  return shared ? feature_seconds(plan.features, brief.fitting.rows + brief.scored_rows) : 0;
}

std::string_view scaling_of(const Plan& plan) {
  const auto scaling = std::ranges::find_if(
      plan.prepare, [](const Step& step) { return (method_named(step.method).provides & kScaled) != 0; });
  return scaling == plan.prepare.end() ? std::string_view() : scaling->method;
}

bool can_lead(const Plan& plan) { return !is_image_plan(plan) || detection_of(plan).local; }

void choose_in_order(std::span<Candidate> ranked, const Brief& brief, const Context& ctx) {
  const auto leads = [](const Candidate& candidate) { return can_lead(candidate.plan); };
  const auto leader = std::ranges::find_if(ranked, [&](const Candidate& candidate) {
    return leads(candidate) && candidate.estimated_seconds <= brief.budget_seconds;
  });
  if (leader != ranked.end()) std::rotate(std::ranges::find_if_not(ranked.begin(), leader, leads), leader, leader + 1);

  std::size_t chosen = 0;
  double seconds = 0;
  for (Candidate& candidate : ranked) {
    if (chosen == brief.shortlist) break;
    const double added = candidate.estimated_seconds - shared_seconds(candidate.plan, ranked, brief);
    if (seconds + added > brief.budget_seconds) {
      candidate.why = fmt::format("Its estimated {:.2g} s does not fit what is left of the budget of {:.3g} s.", added,
                                  brief.budget_seconds);
    } else {
      candidate.chosen = true;
      seconds += added;
      ++chosen;
    }
  }
  if (chosen > 0) return;
  Candidate& cheapest = *std::ranges::min_element(ranked, {}, &Candidate::estimated_seconds);
  cheapest.chosen = true;
  cheapest.why = "The cheapest plan, since none fits the budget.";
  ctx.warn(fmt::format("No plan fits the budget of {:.3g} s, so the cheapest runs, at an estimated {:.2g} s.",
                       brief.budget_seconds, cheapest.estimated_seconds));
}

}  // namespace andon
