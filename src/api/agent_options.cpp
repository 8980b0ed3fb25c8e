#include "api/agent_options.hpp"

#include <fmt/core.h>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

std::shared_ptr<const Judge> judge_for(const RunRequest& request, const Task& task, const AgentOptions& agent_options,
                                       const Context& ctx) {
  const std::string name = agent_options.judge.empty() ? std::string(kProfileJudge) : fold(agent_options.judge);
  if (name == "none") return no_judge();
  if (name == "sop") return sop_judge();
  const bool built_in = name == kProfileJudge || name == kSemanticJudge;
  if (std::error_code ignored; !built_in && !std::filesystem::exists(agent_options.judge, ignored)) {
    throw Error(ErrorCode::bad_usage, fmt::format("There is no judge '{}'", agent_options.judge),
                "Give profile, semantic, sop, none, or a file of `andon judge train --out`");
  }
  const bool has_experience = task.trial != nullptr;
  if (!has_experience && !agent_options.judge.empty())
    ctx.warn("Trained judges have no experience of --target or --forecast, so the SOP chooses the plans.");
  if (!has_experience || request.method || !request.plans.empty())
    return sop_judge();  // so that none is loaded in vain
  if (name == kProfileJudge && !agent_options.own(name + ".judge")) return profile_judge();  // which is unpacked once
  return built_in ? agent_options.trained_judge(name, request.neural) : read_judge(agent_options.judge, request.neural);
}

}  // namespace

std::optional<std::filesystem::path> AgentOptions::own(const std::string& name) const {
  std::optional<std::filesystem::path> path = no_memory ? std::nullopt : user_data_path(name);
  std::error_code ignored;
  return path && std::filesystem::exists(*path, ignored) ? path : std::nullopt;
}

std::optional<std::filesystem::path> AgentOptions::experience() const {
  return no_memory ? std::nullopt : user_data_path("experience");
}

TrainedJudgePtr AgentOptions::trained_judge(const std::string& sort, const NeuralOptions& neural) const {
  const std::optional<std::filesystem::path> file = own(sort + ".judge");
  if (!file) return shipped_judge(sort, neural);
  TrainedJudgePtr trained = read_judge(*file, neural);
  if (trained->training_options().sort == sort) return trained;
  throw Error(ErrorCode::bad_model, fmt::format("{} is not a {} judge", file->string(), sort), "Move it away");
}

RunRequest with_agents(RunRequest request, const Task& task, const AgentOptions& agent_options, const Context& ctx) {
  request.agents.judge = judge_for(request, task, agent_options, ctx);
  if (agent_options.no_sop) request.agents.consultant = nullptr;
  if (!agent_options.no_memory) request.memory = user_data_path("memory.sqlite");
  request.experience = agent_options.experience();
  return request;
}

}  // namespace andon
