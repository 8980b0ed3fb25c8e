#pragma once

#include <string>

#include "agents/result.hpp"

namespace andon {

/// The page opens offline, and stays under 5 MB whatever the size of the run.
std::string report_html(const RunResult& result);

}  // namespace andon
