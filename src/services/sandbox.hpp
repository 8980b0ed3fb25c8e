// Runs Python that nobody has reviewed, under bubblewrap. It sees the system's /usr and its own inputs, all read-only,
// and a small /tmp. It has no network, home folder or variables of the user's, and can start no process or thread.
#pragma once

#include <map>

#include "services/process.hpp"

namespace andon {

/// Runs the input "main.py". Each input is a file in /in.
Outcome run_in_sandbox(const std::map<std::string, std::string_view>& inputs, double seconds, const Context& ctx);

/// Says which of numpy, scipy, sklearn and pandas it can import. Throws ErrorCode::unavailable if it does not work, or
/// lacks numpy.
std::string sandbox_packages(const Context& ctx);

}  // namespace andon
