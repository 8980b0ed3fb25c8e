#include "tasks/inspect/loop.hpp"

namespace andon::inspection {

// Each look takes two calls: one to direct it, and one to reason.
Loop::Loop(const Settings& settings)
    : looks_left_(settings.uses(Feature::reflection) ? settings.most_calls / 2 : 1),
      tools_left_(settings.most_tools),
      confirmations_(settings.uses(Feature::reflection) ? settings.confirmations : 1) {}

void Loop::directed(bool wants_tool) { state_ = wants_tool && has_tools_left() ? State::use_tool : State::reason; }

void Loop::used_tool() {
  --tools_left_;
  state_ = State::reason;
}

void Loop::reasoned(Opinion opinion) {
  normals_in_a_row_ = opinion == Opinion::normal ? normals_in_a_row_ + 1 : 0;
  if (opinion == Opinion::anomalous) outcome_ = Outcome::anomalous;
  if (normals_in_a_row_ >= confirmations_) outcome_ = Outcome::normal;
  state_ = outcome_ == Outcome::needs_review && --looks_left_ > 0 ? State::reflect : State::done;
}

}  // namespace andon::inspection
