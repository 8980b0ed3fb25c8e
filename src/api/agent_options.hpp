// Who plays the agents for this user: the judge that was asked for or trained, with memory and experience.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agents/judge/trained_judge.hpp"
#include "tasks/task.hpp"

namespace andon {

struct AgentOptions {
  std::string judge;  // a name or a file; empty for the default
  bool no_sop = false;
  bool no_memory = false;

  /// Gives that file's path in the user's data folder, if it is there and may be used.
  std::optional<std::filesystem::path> own(const std::string& name) const;
  /// Gives the folder to which outcomes are added, unless that is forbidden.
  std::optional<std::filesystem::path> experience() const;
  /// Gives the user's own judge of that sort, or else the one that Andon ships with.
  TrainedJudgePtr trained_judge(const std::string& sort, const NeuralOptions& neural) const;
};

RunRequest with_agents(RunRequest request, const Task& task, const AgentOptions& agent_options, const Context& ctx);

}  // namespace andon
