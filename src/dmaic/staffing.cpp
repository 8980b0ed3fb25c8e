#include "dmaic/staffing.hpp"

#include <fmt/core.h>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

std::shared_ptr<const Judge> judge_for(const RunRequest& request, const Staffing& staffing, const Context& ctx) {
  const std::string name = staffing.judge.empty() ? std::string(kProfileJudge) : fold(staffing.judge);
  if (name == "none") return no_judge();
  if (name == "sop") return sop_judge();
  const bool built_in = name == kProfileJudge || name == kSemanticJudge;
  if (std::error_code ignored; !built_in && !std::filesystem::exists(staffing.judge, ignored)) {
    throw Error(ErrorCode::bad_usage, fmt::format("There is no judge '{}'", staffing.judge),
                "Give profile, semantic, sop, none, or a file of `andon judge train --out`");
  }
  const bool detects = request.role() == Role::detector;
  if (!detects && !staffing.judge.empty())
    ctx.warn("Trained judges have no experience of --target or --forecast, so the SOP chooses the plans.");
  if (!detects || request.method || !request.plans.empty()) return sop_judge();  // so that none is loaded in vain
  if (name == kProfileJudge && !staffing.own(name + ".judge")) return profile_judge();  // which is unpacked once
  return built_in ? staffing.trained_judge(name, request.neural) : read_judge(staffing.judge, request.neural);
}

}  // namespace

std::optional<std::filesystem::path> Staffing::own(const std::string& name) const {
  std::optional<std::filesystem::path> path = no_memory ? std::nullopt : user_data_path(name);
  std::error_code ignored;
  return path && std::filesystem::exists(*path, ignored) ? path : std::nullopt;
}

TrainedJudgePtr Staffing::trained_judge(const std::string& sort, const NeuralOptions& neural) const {
  const std::optional<std::filesystem::path> file = own(sort + ".judge");
  if (!file) return shipped_judge(sort, neural);
  TrainedJudgePtr trained = read_judge(*file, neural);
  if (trained->schooling().sort == sort) return trained;
  throw Error(ErrorCode::bad_model, fmt::format("{} is not a {} judge", file->string(), sort), "Move it away");
}

RunRequest staffed(RunRequest request, const Staffing& staffing, const Context& ctx) {
  request.agents.judge = judge_for(request, staffing, ctx);
  if (staffing.no_sop) request.agents.consultant = nullptr;
  if (!staffing.no_memory) {
    request.memory = user_data_path("memory.sqlite");
    request.experience = user_data_path("experience");
  }
  return request;
}

}  // namespace andon
