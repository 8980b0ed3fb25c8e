#pragma once

#include <string>
#include <vector>

#include "core/context.hpp"

namespace andon::cli {

/// Gets these backbones' weights, or the default one's, into the hub's cache, and copies them to `out` unless that is
/// empty. Gives a line for each.
std::string fetch_weights(std::vector<std::string> names, const std::string& out, const Context& ctx);

}  // namespace andon::cli
