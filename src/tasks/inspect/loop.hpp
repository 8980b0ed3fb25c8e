// The order of the Planner, the tools, the Reasoner and the Reflector: equations 7 to 9 of AnomalyAgent.
#pragma once

#include "tasks/images/limits.hpp"
#include "tasks/inspect/request.hpp"

namespace andon::inspection {

enum class Opinion { normal, anomalous, uncertain };
using Outcome = PartVerdict;

inline constexpr std::array<std::string_view, 3> kOpinionNames{"normal", "anomalous", "uncertain"};

/// The steps are plan -> [use_tool] -> reason -> done, or else reason -> reflect -> [use_tool] -> reason, and so on.
class Loop {
 public:
  enum class State { plan, use_tool, reason, reflect, done };

  explicit Loop(const Settings& settings);

  State state() const { return state_; }
  /// The outcome is needs_review until the Reasoner has settled it.
  Outcome outcome() const { return outcome_; }
  bool has_tools_left() const { return tools_left_ > 0; }

  /// Call this after `plan` or `reflect`.
  void directed(bool wants_tool);
  void used_tool();
  void reasoned(Opinion opinion);

 private:
  State state_ = State::plan;
  Outcome outcome_ = Outcome::needs_review;
  std::size_t looks_left_;
  std::size_t tools_left_;
  std::size_t confirmations_;
  std::size_t normals_in_a_row_ = 0;
};

}  // namespace andon::inspection
