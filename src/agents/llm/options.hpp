#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/context.hpp"

namespace andon {

/// The options of docs/language-models.md. A text that is empty was not given.
struct ModelOptions {
  std::string name;  // of an endpoint or a team
  std::string url;
  std::string model;
  std::string config;
  std::string prompts;
  std::string references;
  std::string record;
  std::string replay;
  std::optional<std::size_t> token_cap;
  bool search = false;
  bool share_samples = false;
  bool own_plans_only = false;
  bool allow_generated_code = false;
};

struct ModelAgents;

/// Returns null if the options name no model. It checks each endpoint and the sandbox, and so throws before any long
/// work.
std::shared_ptr<const ModelAgents> engage_models(const ModelOptions& options, bool offline, const Context& ctx);

}  // namespace andon
