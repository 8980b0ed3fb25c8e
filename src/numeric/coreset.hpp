#pragma once

#include <cstddef>
#include <vector>

#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// The greedy k-centre choice (Gonzalez, 1985): from the first point, always the one furthest from those chosen.
/// Gives at most `count` indices, in the order chosen.
std::vector<std::size_t> greedy_coreset(MatrixView points, std::size_t count, const Context& ctx);

}  // namespace andon
