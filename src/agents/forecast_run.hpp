#pragma once

#include "agents/run.hpp"

namespace andon {

/// A run with --forecast.
RunResult run_forecast(const RunRequest& request, const Context& ctx);

}  // namespace andon
