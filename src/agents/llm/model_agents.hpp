// Language models in the agents' roles. Each throws ServiceError when its model fails, and the embedded one takes over.
#pragma once

#include "agents/agents.hpp"
#include "agents/llm/model_record.hpp"
#include "agents/llm/options.hpp"
#include "agents/llm/references.hpp"
#include "services/llm/llm_role.hpp"
#include "services/search.hpp"

namespace andon {

struct Drafts {
  std::vector<Plan> plans;  // valid, and any two differ in a method's name
  DraftTally tally;
};

class ModelStrategist final : public Agent {
 public:
  ModelStrategist(LlmRole llm_role, bool may_invent) : llm_role_(std::move(llm_role)), may_invent_(may_invent) {}
  std::string name() const override { return llm_role_.name("strategist"); }
  Drafts draft(const Brief& brief, const Context& ctx) const;

 private:
  LlmRole llm_role_;
  bool may_invent_;
};

class Reporter {
 public:
  explicit Reporter(LlmRole llm_role) : llm_role_(std::move(llm_role)) {}
  Account explain(const RunResult& result, const Context& ctx) const;

 private:
  LlmRole llm_role_;
};

/// Where the Consultant looks, besides the cards.
struct Sources {
  References references;
  SearchServices search;  // those to ask
  std::optional<Endpoint> web_search;
};

std::shared_ptr<const Inspector> model_inspector(LlmRole llm_role, bool share_samples);
std::shared_ptr<const Consultant> model_consultant(LlmRole llm_role, Sources sources);
/// `packages` are the sandbox's, and empty unless generated code is allowed.
std::shared_ptr<const Executor> model_executor(LlmRole llm_role, std::string packages, bool share_samples);

/// Gives the warning that the embedded agent has taken over.
inline std::string handover(const std::string& role, const ServiceError& failure) {
  return "The embedded " + role + " took over from the language model. " + failure.what();
}

/// Leaves out each sentence that gives a figure and is not one of `facts`, and adds their number to `dropped`.
std::string with_known_figures(const std::string& text, std::span<const std::string> facts,
                               std::span<const std::string> names, std::size_t& dropped);

/// The agents of one run. A role that is null stays with the embedded agent.
struct ModelAgents {
  ModelOptions options;
  std::shared_ptr<ModelClient> client;
  std::shared_ptr<const Inspector> inspector;
  std::shared_ptr<const Consultant> consultant;
  std::shared_ptr<const ModelStrategist> strategist;
  std::shared_ptr<const Executor> executor;
  std::shared_ptr<const Reporter> reporter;
};

}  // namespace andon
