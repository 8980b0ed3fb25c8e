// K plans from the model (DMAIC-IAD, 3.4). The paper asks for one at a time, and so sends its prompt K times; here one
// call asks for all, and repeats go back with the other invalid plans.
#include <fmt/core.h>

#include <algorithm>

#include "agents/llm/method_choices.hpp"
#include "agents/llm/model_agents.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

Json situation(const Brief& brief) {
  const Profile& profile = brief.profile;
  Json data{{"kind", name_of(profile.kind)},
            {"task_type", profile.task_type},
            {"size", counted(profile.rows, item_of(profile.kind))},
            {"traits", profile.traits}};
  if (!profile.columns.empty()) data["columns"] = profile.columns.size();
  if (profile.period > 0) data["period_in_rows"] = profile.period;
  if (profile.horizon > 0) data["steps_to_forecast"] = profile.horizon;
  Json json{{"task", shortened(brief.task, kMostTaskBytes)}, {"profile", data}};
  if (!brief.sop.steps.empty()) json["procedure"]["scenario"] = brief.sop.scenario;
  for (const SopStep& step : brief.sop.steps) json["procedure"]["steps"].push_back(step.text);
  json["budget_seconds"] = std::lround(std::min(brief.budget_seconds, 1e9));
  json["plans_wanted"] = brief.candidates;
  return json;
}

/// Adds the valid ones to `plans`.
std::vector<Rejection> sift(const Json& answers, const MethodChoices& menu, std::vector<Plan>& plans) {
  std::vector<Rejection> rejected;
  for (const Json& answer : answers) {
    try {
      Plan plan = menu.plan_in(answer);
      if (std::ranges::any_of(plans, [&](const Plan& earlier) { return same_methods(earlier, plan); }))
        throw Error(ErrorCode::bad_plan, "It repeats an accepted plan", "");
      plans.push_back(std::move(plan));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_plan) throw;
      rejected.push_back({answer, error.what()});
    }
  }
  return rejected;
}

}  // namespace

Drafts ModelStrategist::draft(const Brief& brief, const Context& ctx) const {
  const MethodChoices menu(brief, may_invent_);
  std::vector<Plan> plans;
  std::vector<Rejection> rejected =
      sift(menu.ask_for_plans(llm_role_, situation(brief), brief.candidates, ctx), menu, plans);
  const std::size_t valid_at_first = plans.size();
  try {
    for (int round = 0; round < kMostRepairs && !rejected.empty(); ++round) {
      const std::vector<Rejection> before = rejected;
      rejected = sift(menu.ask_for_repairs(llm_role_, before, plans, round > 0, ctx), menu, plans);
      if (round > 0 && rejected == before) break;  // the next request would be the same
    }
  } catch (const ServiceError& error) {
    ctx.warn(fmt::format("The Strategist's invalid plans were not repaired. {}", error.what()));
  }
  const DraftTally tally{brief.candidates, valid_at_first, plans.size()};
  return {std::move(plans), tally};
}

}  // namespace andon
