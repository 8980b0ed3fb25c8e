// Chooses the plans that should do best together.
#pragma once

#include <algorithm>
#include <functional>

#include "agents/agents.hpp"

namespace andon {

/// What two plans reach when averaged, less the mean of what each reaches alone.
using PairGain = std::function<double(const Plan&, const Plan&)>;

/// Each of these plans adds `bonus` to the worth of a shortlist that holds it.
struct Favoured {
  std::vector<Plan> plans;
  double bonus = 0;

  bool holds(const Plan& plan) const { return std::ranges::count(plans, plan) > 0; }
};

/// Tries every shortlist of the best kMostCandidates that fits the budget. The candidates have their utilities and
/// costs. They end up with reasons, the chosen first, and else by utility.
void choose_complements(std::vector<Candidate>& candidates, const PairGain& gain, const Favoured& favoured,
                        const Brief& brief, const Context& ctx);

}  // namespace andon
