// What the HTTP API and the MCP tools share: their fields as a request, and a profile as JSON.
#pragma once

#include "dmaic/run.hpp"
#include "services/service.hpp"

namespace andon::serve {

/// `fields` are named as the command line's options, and have been checked. They name no file.
RunRequest with_fields(RunRequest request, const Json& fields);

/// What a run would infer from the request's data, without running. A `preview` adds a few columns, thinned for a
/// chart.
Json profile_data(const RunRequest& request, bool preview, const Context& ctx);

/// Its verdict, warnings and metrics.
Json outcome_json(const RunResult& result);

}  // namespace andon::serve
