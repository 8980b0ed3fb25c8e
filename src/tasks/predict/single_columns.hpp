// How much each column tells of the answer by itself.
#pragma once

#include <vector>

#include "core/context.hpp"
#include "methods/stage.hpp"

namespace andon {

/// From this skill on, a column gives the answer away.
inline constexpr double kGiveaway = 0.95;

/// Gives each column of encoded rows a skill of up to 1. That is the share of the error of guessing that goes when each
/// row is answered from the rows nearest to it in that column. Gaps count as one more value, and all classes weigh the
/// same.
std::vector<double> single_column_skill(const Training& examples, const Context& ctx);

}  // namespace andon
