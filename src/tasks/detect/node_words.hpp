#pragma once

#include <string>
#include <vector>

#include "agents/result.hpp"

namespace andon::report {

/// What is odd about a graph's `rank`-th top node, most telling first: "it has many links: its degree is 40, where...".
std::vector<std::string> node_oddities(const RunResult& result, std::size_t rank);

}  // namespace andon::report
