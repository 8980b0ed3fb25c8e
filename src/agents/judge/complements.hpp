// Chooses the plans that should do best together.
#pragma once

#include <functional>

#include "agents/agents.hpp"

namespace andon {

/// What two plans reach when averaged, less the mean of what each reaches alone.
using PairGain = std::function<double(const Plan&, const Plan&)>;

/// Tries every shortlist of the best kMostCandidates that fits the budget. The candidates have their utilities and
/// costs. They end up with reasons, the chosen first, and else by utility.
/// Each plan of `favoured` that it holds adds to its worth.
void choose_complements(std::vector<Candidate>& candidates, const PairGain& gain, std::span<const Plan> favoured,
                        const Brief& brief, const Context& ctx);

}  // namespace andon
