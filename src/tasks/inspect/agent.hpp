// AnomalyAgent on one image: equations 1, 2, 6 to 9 and 18.
#pragma once

#include "tasks/inspect/memory.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::inspection {

struct AgentVerdict {
  Outcome outcome = Outcome::needs_review;
  bool failed = false;  // the reason is then the failure
  std::string reason;
  std::string defect;
  std::optional<Box> box;
  double chance = 0.5;  // of a defect, by the Reasoner's own estimates and a little by the captions
  std::vector<std::string> captions;
  Evidence evidence;
};

/// Adds to `steps` as it goes. It throws only if it is cancelled or cannot store an answer.
AgentVerdict judge(const Subject& subject, const Kit& kit, const Memory& memory, std::vector<Step>& steps,
                   const Context& ctx);

/// Says whether the error concerns one image, so that the batch can go on.
inline bool is_of_one_image(const Error& error) {
  return error.code() == ErrorCode::unavailable || error.code() == ErrorCode::bad_data;
}

}  // namespace andon::inspection
