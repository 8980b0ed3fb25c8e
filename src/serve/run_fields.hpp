// What the HTTP API and the MCP tools share: a profile and an outcome as JSON.
#pragma once

#include "api/fleet/fleet.hpp"
#include "line/case_store.hpp"

namespace andon::serve {

/// Gives what a run would infer from the request's data, without running. A `preview` adds a few columns, thinned for a
/// chart.
Json profile_data(const RunRequest& request, bool preview, const Context& ctx);

/// These give the verdict and the warnings. A run adds its metrics, and a fleet the assets that are most in need.
Json outcome_json(const ScoreResult& result);
Json outcome_json(const RunResult& result);
Json outcome_json(const fleet::Result& result);

/// Gives each bucket's first and last row, as --healthy would name them, and each column's least and greatest value.
Json preview_of(const Table& table);

/// Reads the fields by which HTTP and MCP list cases.
line::CaseQuery case_query(const Json& fields);

}  // namespace andon::serve
