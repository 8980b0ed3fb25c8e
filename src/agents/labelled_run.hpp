#pragma once

#include "agents/run.hpp"

namespace andon {

/// The loop for a request with targets, to which run() hands over.
RunResult run_labelled(const RunRequest& request, const Context& ctx);

}  // namespace andon
