#pragma once

#include <nlohmann/json.hpp>

#include "dmaic/sop.hpp"

namespace andon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recommendation, method, weight, why)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SopSource, id, title, relevance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SopStep, text, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sop, scenario, steps, methods, sources, matches_task)

}  // namespace andon
