// A plant's written rules, checked on one image.
#pragma once

#include "tasks/inspect/subject.hpp"

namespace andon::inspection {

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

}  // namespace andon::inspection
