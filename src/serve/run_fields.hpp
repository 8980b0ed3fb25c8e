// What the HTTP API and the MCP tools share: a profile and an outcome as JSON.
#pragma once

#include "api/options.hpp"

namespace andon::serve {

/// What a run would infer from the request's data, without running. A `preview` adds a few columns, thinned for a
/// chart.
Json profile_data(const RunRequest& request, bool preview, const Context& ctx);

/// Its verdict, warnings and metrics.
Json outcome_json(const RunResult& result);

}  // namespace andon::serve
