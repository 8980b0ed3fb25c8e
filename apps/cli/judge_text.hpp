// What `andon judge eval` prints.
#pragma once

#include "agents/judge/evaluation.hpp"

namespace andon::cli {

std::string evaluation_text(const Evaluation& evaluation);
std::string evaluation_json(const Evaluation& evaluation);

}  // namespace andon::cli
