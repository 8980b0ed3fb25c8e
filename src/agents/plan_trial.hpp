// Tries plans one by one on a labelled data set. Reading, measuring, and the features of graphs and images are shared.
#pragma once

#include "agents/request.hpp"

namespace andon {

struct TrialSetup {
  Brief brief;
  std::vector<Source> sources;
  std::vector<std::int8_t> labels;  // per scored item; empty if there are none
};

struct TrialScores {
  Scores scores;
  Matrix to_average;  // one column: the scores as they would enter an average with other plans
};

class PlanTrial {
 public:
  virtual ~PlanTrial() = default;
  /// Call it first, and once.
  virtual TrialSetup begin() = 0;
  /// As a run of this plan alone. Throws ErrorCode::fit_failed.
  virtual TrialScores try_plan(const Plan& plan) = 0;
};

}  // namespace andon
