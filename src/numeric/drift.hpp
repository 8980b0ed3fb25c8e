#pragma once

#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

/// What to call sensors whose wandering the others account for, as when they all follow one load.
enum class Coupled { steady, wandering };

/// Which columns of a healthy series wander: their level differs from one stretch of the history to the next. Gaps are
/// allowed.
std::vector<bool> wandering_columns(MatrixView series, Coupled coupled = Coupled::steady);

}  // namespace andon
