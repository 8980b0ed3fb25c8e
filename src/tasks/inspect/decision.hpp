// One verdict and score, from what the detectors, the rules and the agent found.
#pragma once

#include <cmath>

#include "tasks/inspect/agent.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::inspection {

// A plant's written rules, checked on one image.

enum class Compliance { pass, fail, unknown };

struct RuleAnswer {
  std::string rule;
  Compliance answer = Compliance::unknown;
  double confidence = 0;
  std::string evidence;
  std::string said;  // the model's own answer, whatever its confidence
};

/// Checks all rules in one call. An answer of little confidence is unknown. Throws ServiceError.
std::vector<RuleAnswer> check_rules(std::span<const std::string> rules, const Subject& subject, const Kit& kit,
                                    const Context& ctx);

Json rules_json(std::span<const RuleAnswer> answers);

struct Decision {
  Outcome outcome = Outcome::needs_review;
  std::string_view by;  // "detectors", "templates", "rules" or "agent"; empty if it could not be judged
  float score = NAN;
  std::string cause;  // in a few words; empty if it is normal
  std::string reason;
  std::vector<Defect> defects;  // a model's box has no heat
};

Decision unjudged(std::string cause, std::string reason);

/// For an image on which the model failed. It keeps the score of `detection`, which may be null.
Decision not_inspected(std::string reason, const Detection* detection);

/// If `strict`, the model's two limits decide. Else the threshold decides.
Decision by_detectors(const Detection& detection, const ImageModel& model, bool strict);

/// `detection` may be null. A part that it flags does not pass, whatever the model says.
Decision by_agent(const AgentVerdict& agent_verdict, const Detection* detection, const Settings& settings,
                  double threshold);

/// Gives nothing unless a rule is broken.
std::optional<Decision> by_rules(std::span<const RuleAnswer> answers, const Detection* detection, double threshold);

/// A part is not normal while a rule is unknown.
Decision with_unknown_rules(Decision decision, std::span<const RuleAnswer> answers);

/// Gives -log10 of the chance that the part is good, from a model's chance of a defect. It is not calibrated.
double score_of_chance(double chance);

/// Moves a score to the outcome's side of the threshold, if it is not there, and keeps the order among such scores.
double beside_threshold(double score, Outcome outcome, double threshold);

/// Gives the paper's hard label, with a half for needs_review.
float hard_label(Outcome outcome);

}  // namespace andon::inspection
