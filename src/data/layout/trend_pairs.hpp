// Trend exports that give each curve its own time: "Flow Time", "Flow ValueY", "Level Time", "Level ValueY".
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formats/rows.hpp"

namespace andon::data {

bool has_trend_pairs(const std::vector<std::string>& names);

/// Gives the rows of `head`, then those of `rest`, and rewrites `names` to match. Curves that share their stamps become
/// one time and a column each; others become tag, time and value.
std::unique_ptr<RowSource> join_trend_pairs(const InputFile& file, std::unique_ptr<RowSource> rest,
                                            std::vector<StoredRow> head, std::vector<std::string>& names);

}  // namespace andon::data
