#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "data/columns/raw_table.hpp"
#include "data/table.hpp"

namespace andon::data {

using GapMarkers = std::map<std::string, std::size_t>;

/// Takes a column's cells and gives them as Table::values holds them. New levels go to `spec`, gaps to `markers`.
std::vector<double> convert_cells(RawColumn& column, ColumnSpec& spec, std::size_t most_levels, GapMarkers& markers);

/// A few warnings, however many columns have gaps.
void warn_of_gaps(const InputFile& file, const Schema& schema, const std::vector<GapMarkers>& markers,
                  const Context& ctx);

}  // namespace andon::data
