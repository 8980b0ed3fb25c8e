#pragma once

#include <nlohmann/json.hpp>

#include "agents/sop.hpp"

namespace andon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recommendation, method, weight, why)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SopSource, id, title, relevance, url)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SopStep, text, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sop, scenario, steps, methods, sources, matches_task)

}  // namespace andon
