// The embedded Strategist's plans for images.
#pragma once

#include "agents/agents.hpp"

namespace andon {

/// Each detector on each usable kind of features, at the best resolution that the budget allows.
std::vector<Plan> every_image_plan(const Brief& brief);

/// On the features that the detector usually has, at their usual resolution.
Plan image_plan_around(const Method& detector, const Profile& profile);

std::vector<const Method*> usable_image_methods(const Profile& profile);

Plan image_plan_of(const Method& detector, const Method& features, const Brief& brief);

}  // namespace andon
