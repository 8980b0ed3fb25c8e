// Which earlier readings of other columns foretell a target's change.
#pragma once

#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

inline constexpr std::size_t kMostHelperCandidates = 192;

struct Helper {
  std::size_t column = 0;
  std::size_t lag = 0;
};

/// Greedily, each by its correlation with what the target's own level and the earlier helpers leave unexplained.
/// `changes` has one value per origin.
std::vector<Helper> helpers_for(MatrixView rows, std::size_t target, std::size_t window,
                                std::span<const std::size_t> origins, std::span<const double> changes,
                                std::size_t most);

}  // namespace andon
