// K plans from the model, one at a time (DMAIC-IAD, 3.4). A small model that is asked for all at once repeats itself,
// and no schema can forbid that within one answer.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "agents/llm/method_choices.hpp"
#include "agents/llm/model_agents.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

// Each plan pays for these.
constexpr std::size_t kMostStepsTold = 3;
constexpr std::size_t kStepBytes = 160;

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
  for (const SopStep& step : brief.sop.steps | std::views::take(kMostStepsTold))
    json["procedure"].push_back(shortened(step.text, kStepBytes));
  json["budget_seconds"] = std::lround(std::min(brief.budget_seconds, 1e9));
  return json;
}

/// Adds the valid ones among the first `most` answers to `plans`.
std::vector<Rejection> sift(const Json& answers, std::size_t most, const MethodChoices& menu,
                            std::vector<Plan>& plans) {
  std::vector<Rejection> rejected;
  for (std::size_t a = 0; a < std::min(answers.size(), most); ++a) {
    const Json& answer = answers[a];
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
  std::vector<Rejection> rejected;
  std::size_t valid_at_first = 0;
  try {
    while (const std::size_t left = brief.candidates - plans.size() - rejected.size()) {
      const Json answers = menu.ask_for_plan(llm_role_, situation(brief), plans, ctx);
      if (answers.empty()) break;
      std::ranges::move(sift(answers, left, menu, plans), std::back_inserter(rejected));
      valid_at_first = plans.size();
    }
    for (int round = 0; round < kMostRepairs && !rejected.empty(); ++round) {
      const std::vector<Rejection> before = rejected;
      rejected = sift(menu.ask_for_repairs(llm_role_, before, plans, round > 0, ctx), before.size(), menu, plans);
      if (round > 0 && rejected == before) break;  // the next request would be the same
    }
  } catch (const ServiceError& error) {
    if (plans.empty()) throw;
    ctx.warn(fmt::format("The Strategist stopped after {}. {}", counted(plans.size(), "plan"), error.what()));
  }
  const DraftTally tally{brief.candidates, valid_at_first, plans.size()};
  return {std::move(plans), tally};
}

}  // namespace andon
