#pragma once

#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

/// Which columns of a healthy series wander: their level differs from one stretch of the history to the next, and the
/// other columns do not account for that, as they do for sensors that follow one load. Gaps are allowed.
std::vector<bool> wandering_columns(MatrixView series);

}  // namespace andon
