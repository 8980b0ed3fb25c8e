#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "core/context.hpp"
#include "numeric/kernels.hpp"
#include "numeric/matrix.hpp"

namespace andon {

struct Neighbour {
  float distance;
  std::uint32_t index;
};

/// Euclidean neighbours by exhaustive search. Matrix products shortlist them, and their distances are then computed
/// directly. A query whose shortlist rounding may have spoilt is searched again by differences. For speed, points
/// should be centred, and in random order: sorted ones make the search several times slower.
class NeighbourIndex {
 public:
  explicit NeighbourIndex(Matrix points);

  const Matrix& points() const { return points_; }

  using Visit = std::function<void(std::size_t query, std::span<const Neighbour> nearest_first)>;
  /// Calls `visit` once per query, from any thread. Needs 1 <= k <= points().rows().
  void search(MatrixView queries, std::size_t k, const Context& ctx, const Visit& visit) const;

 private:
  void measure(std::span<const float> query, const kernels::Match* shortlist, std::span<Neighbour> nearest) const;

  Matrix points_;
  kernels::Panels panels_;
};

float squared_distance(std::span<const float> a, std::span<const float> b);

}  // namespace andon
