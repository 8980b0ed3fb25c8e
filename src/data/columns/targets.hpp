// The columns that a labelled task predicts, which are kept apart from the measured ones.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/columns/wide_reader.hpp"

namespace andon::data {

/// As Table::targets holds them.
std::vector<std::vector<std::string>> target_cells(const RawTable& table, std::span<const std::string> names);

/// Moves those columns from the reader's table into `data`. Refuses a name that it lacks.
void take_targets(WideReader& reader, std::span<const std::string> names, Dataset& data);

}  // namespace andon::data
