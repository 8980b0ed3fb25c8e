#pragma once

#include <cstdint>
#include <vector>

#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// Largest first, and none empty.
struct Clusters {
  Matrix centres;
  std::vector<double> sizes;          // in rows
  std::vector<std::uint32_t> labels;  // each row's cluster
};

/// At most `count` clusters, by Lloyd's iterations from a k-means++ start (Arthur and Vassilvitskii, 2007).
Clusters kmeans(MatrixView rows, std::size_t count, const Context& ctx);

}  // namespace andon
