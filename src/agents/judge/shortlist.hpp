// What all judges do before and after they predict.
#pragma once

#include "agents/agents.hpp"

namespace andon {

std::vector<Candidate> costed(std::span<const Plan> plans, const Brief& brief);

/// Gives the part of a plan's estimated cost that a chosen one of `others` has already paid, for the same image
/// features.
double shared_seconds(const Plan& plan, std::span<const Candidate> others, const Brief& brief);

/// Gives the name of its scaling, or nothing if it has none.
std::string_view scaling_of(const Plan& plan);

/// Says whether a shortlist should rest on this plan. One that judges an image only as a whole misses most marks.
bool can_lead(const Plan& plan);

/// Takes the candidates in order while the shortlist and the budget have room, and says why of those that cost too
/// much. The best that fits and can lead goes first. If none fits, it takes the cheapest and warns.
void choose_in_order(std::span<Candidate> ranked, const Brief& brief, const Context& ctx);

inline bool is_untried(const Plan& plan, const Brief& brief) { return std::ranges::count(brief.untried, plan) > 0; }

}  // namespace andon
