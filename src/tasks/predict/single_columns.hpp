// How much each column tells of the answer by itself.
#pragma once

#include <vector>

#include "core/context.hpp"
#include "methods/stage.hpp"

namespace andon {

/// From here on a column gives the answer away.
inline constexpr double kGiveaway = 0.95;

/// Per column of encoded rows, up to 1: the share of the error of guessing that goes when each row is answered from the
/// rows nearest to it in that column. Gaps count as one more value, and classes weigh the same however rare.
std::vector<double> single_column_skill(const Training& examples, const Context& ctx);

}  // namespace andon
