// What a person needs to decide on a case. The console, `andon feedback` and MCP show the same.
#pragma once

#include "line/case_store.hpp"
#include "line/traces.hpp"

namespace andon::line {

/// Keeps the case's chart up to position `to` at the detail that the traces still have.
void keep_close_up(const StateStore& state_store, const StoredCase& stored, std::size_t to);

/// Lists cases as they are shown, under "cases". Throws NotFound for the query's asset.
Json cases_json(const StateStore& state_store, const CaseQuery& query);

/// Gives the case with its steps, the earlier cases like it, a summary for a work order, and any charts.
Json case_json(const StateStore& state_store, const std::string& id, bool with_charts);

/// Lists the latest steps of one asset, or of all, under "steps". Throws NotFound.
Json steps_json(const StateStore& state_store, const std::string& asset, std::size_t most);

inline constexpr std::size_t kChartedRows = 2000;

/// Charts an asset's sensors over its last `rows` rows.
Json asset_chart_json(const StateStore& state_store, const std::string& asset, std::size_t rows, ChartQuery query);

/// Gives the number of rows that the asset's watch has stored.
std::size_t stored_rows(const StateStore& state_store, const std::string& asset);

/// Gives a moment of a case, such as its "onset", as a time or a row.
std::string moment_text(const Json& body, const std::string& key);

}  // namespace andon::line
