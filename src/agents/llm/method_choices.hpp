// The catalogue as a model is offered it, and the plans that its answers stand for. The model chooses the method, the
// features, the scaling and their settings; filling gaps and smoothing follow from those, as in the embedded plans.
#pragma once

#include "agents/agents.hpp"
#include "services/llm/llm_role.hpp"

namespace andon {

struct Rejection {
  Json plan;
  std::string error;

  bool operator==(const Rejection&) const = default;
};

class MethodChoices {
 public:
  /// With `may_invent`, a plan may name a detector outside the catalogue, where the task allows.
  MethodChoices(const Brief& brief, bool may_invent);

  /// Asks for one plan, by a schema that cannot spell an invalid one or one of `accepted`. Gives the `plans` of the
  /// answer, and none if the catalogue has no more.
  Json ask_for_plan(const LlmRole& llm_role, Json data, std::span<const Plan> accepted, const Context& ctx) const;
  /// Asks for one plan for each of `rejected`. A model that has failed at this `again` is offered no settings.
  Json ask_for_repairs(const LlmRole& llm_role, std::span<const Rejection> rejected, std::span<const Plan> accepted,
                       bool again, const Context& ctx) const;

  /// Throws ErrorCode::bad_plan, in words that the model can act on.
  Plan plan_in(const Json& answer) const;
  /// Gives the plan in the form of an answer.
  Json json_of(const Plan& plan) const;

 private:
  /// A method, with the choices that can change its scores and keep it within the budget.
  struct Offer {
    std::string method;
    std::vector<std::string> features;
    std::vector<std::string> scalings;
    std::vector<std::string> settings;  // such as "k=6"
  };

  bool is_valid(const Json& answer) const;
  void offer(const Plan& plan);
  /// Gives the methods that no plan has yet, and once those are used up, the features that a method has not had.
  std::vector<Offer> offers_beside(std::span<const Plan> accepted) const;
  std::string catalogue() const;
  Json ask(const LlmRole& llm_role, Question question, std::span<const Offer> offers, std::size_t count,
           bool with_settings, const Context& ctx) const;

  const Brief& brief_;
  bool may_invent_;
  std::vector<Offer> offers_;          // all that the schema can spell
  std::vector<std::string> methods_;   // all that an answer may name, since a server may not enforce the schema
  std::vector<std::string> features_;  // these two are empty where the task leaves no choice
  std::vector<std::string> scalings_;
};

/// Says whether they have the same methods, whatever their settings.
bool same_methods(const Plan& a, const Plan& b);

}  // namespace andon
