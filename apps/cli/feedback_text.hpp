#pragma once

#include <string>
#include <vector>

#include "services/service.hpp"

namespace andon::cli {

/// Puts into words what that subcommand of `andon feedback` would print as JSON.
std::vector<std::string> feedback_lines(const std::string& action, const Json& json);

}  // namespace andon::cli
