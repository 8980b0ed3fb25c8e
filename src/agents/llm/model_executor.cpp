// Sends a plan that failed back to the model, and has it write and refine scripts (DMAIC-IAD, 3.6).
#include <fmt/core.h>

#include <regex>

#include "agents/llm/method_choices.hpp"
#include "agents/llm/model_agents.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostScriptBytes = 100'000;

/// An exception's message may quote readings.
std::string without_readings(const std::string& trace) {
  static const std::regex decimal(R"(\d+\.\d*(e[-+]?\d+)?(?=[^a-z]))");
  return std::regex_replace(trace, decimal, "#");
}

std::string unfenced(std::string script) {
  if (!trim(script).starts_with("```")) return script;
  script.erase(0, script.find('\n', script.find("```")) + 1);
  return script.substr(0, script.rfind("```"));
}

struct ModelPlanRepairer {
  LlmRole llm_role;
  std::string packages;
  bool share_samples;

  Plan with_script(Plan plan, const std::string& error, const Brief& brief, const Context& ctx) const {
    Invention invention = *plan.detector.invention;
    Json data{{"detector", invention.name},
              {"idea", invention.idea},
              {"kind", brief.profile.kind == Kind::series ? "series" : "table"},
              {"rows", brief.profile.rows},
              {"columns_before_features", brief.profile.columns.size()},
              {"packages", packages}};
    if (!invention.script.empty())
      data.update({{"script", invention.script}, {"error", share_samples ? error : without_readings(error)}});
    invention.script = unfenced(
        text_at(llm_role.ask({"script", data, schemas::object({{"script", {{"type", "string"}}}})}, ctx), "/script"));
    if (invention.script.size() > kMostScriptBytes)
      throw ServiceError("Its script is over " + counted(kMostScriptBytes, "byte"));
    invention.seconds = std::min(brief.budget_seconds, 86400.0);
    invention.looks_back = brief.profile.kind == Kind::series;
    plan.detector.invention = std::make_shared<Invention>(std::move(invention));
    return plan;
  }

  std::optional<Plan> replacement(const Plan& failed, const std::string& error, Brief brief, const Context& ctx) const {
    for (const Method& method : image_methods()) {  // other weights may not be at hand
      if (method.role == Role::features && method.name != failed.features.method)
        brief.unusable.emplace_back(method.name);
    }
    const MethodChoices menu(brief, false);
    Rejection rejection{menu.json_of(failed), error};
    for (int round = 0; round < kMostRepairs; ++round) {
      const Json answers = menu.ask_for_repairs(llm_role, {&rejection, 1}, {}, round > 0, ctx);
      if (answers.empty() || answers[0] == rejection.plan) break;
      try {
        Plan plan = menu.plan_in(answers[0]);
        return plan == failed ? std::nullopt : std::optional(std::move(plan));
      } catch (const Error& invalid) {
        if (invalid.code() != ErrorCode::bad_plan) throw;
        rejection = {answers[0], invalid.what()};
      }
    }
    return {};
  }

  std::optional<Plan> operator()(const Plan& plan, const std::string& error, const Brief& brief,
                                 const Context& ctx) const try {
    return plan.detector.invention ? with_script(plan, error, brief, ctx) : replacement(plan, error, brief, ctx);
  } catch (const ServiceError& failure) {
    ctx.warn(handover("Executor", failure));
    return {};
  }
};

}  // namespace

std::shared_ptr<const Executor> model_executor(LlmRole llm_role, std::string packages, bool share_samples) {
  std::string name = llm_role.name("executor");
  return mending_executor(std::move(name), ModelPlanRepairer{std::move(llm_role), std::move(packages), share_samples});
}

}  // namespace andon
