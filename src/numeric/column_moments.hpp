#pragma once

#include <vector>

#include "core/context.hpp"
#include "numeric/matrix.hpp"
#include "numeric/statistics.hpp"

namespace andon {

/// The moments of each column's readings. It reads the matrix by rows, and so is far quicker than column_of().
std::vector<Moments> column_moments(MatrixView rows, const Context& ctx = {.threads = 1});

}  // namespace andon
