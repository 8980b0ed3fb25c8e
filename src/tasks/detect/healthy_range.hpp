#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/table.hpp"

namespace andon {

/// The rows that --healthy names, rising: N for the first N, or FROM..TO, both included and either optional, in times
/// or, without a time column, in row numbers. Throws ErrorCode::bad_usage unless some rows are in it and some are not.
std::vector<std::size_t> healthy_rows(const std::string& range, const Table& table);

}  // namespace andon
