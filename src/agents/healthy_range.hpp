#pragma once

#include <cstddef>
#include <vector>

#include "agents/request.hpp"
#include "data/table.hpp"

namespace andon {

/// The rows to learn from, rising: those that --healthy names, or else all, less those that --exclude names. A range is
/// N for the first N rows, or FROM..TO, both included and either optional, in times or, without a time column, in row
/// numbers. Throws ErrorCode::bad_usage if no row is left, or if --healthy leaves none to score.
std::vector<std::size_t> healthy_rows(const RunRequest& request, const Table& table, const Context& ctx);

}  // namespace andon
