#pragma once

#include <algorithm>
#include <span>

#include "methods/method.hpp"
#include "numeric/neighbours.hpp"

namespace andon::methods {

/// The mean distance to `nearest`. Adds the squared differences to `blame`, on which a window's rows are folded.
inline float neighbour_evidence(std::span<const float> query, const Matrix& points, std::span<const Neighbour> nearest,
                                std::span<float> blame) {
  float sum = 0;
  for (const Neighbour& neighbour : nearest) {
    sum += neighbour.distance;
    const float* point = points.row(neighbour.index).last(query.size()).data();
    for (std::size_t start = 0; start < query.size(); start += blame.size()) {
#pragma omp simd
      for (std::size_t j = 0; j < blame.size(); ++j) {
        const float difference = query[start + j] - point[start + j];
        blame[j] += difference * difference;
      }
    }
  }
  return sum / static_cast<float>(nearest.size());
}

/// Each row's mean distance to its `k` nearest points.
inline Evidence distance_evidence(const NeighbourIndex& index, MatrixView rows, std::size_t k, const Context& ctx) {
  Evidence evidence(rows.rows, rows.cols);
  index.search(rows, k, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
    evidence.score[i] = neighbour_evidence(rows.row(i), index.points(), nearest, evidence.blame.row(i));
  });
  return evidence;
}

inline Cost neighbour_cost(double points, double dimensions, double k) {
  return {.fit = 5 * points * dimensions,
          .per_row = Cost::kKernel * points * (dimensions + 2) + k * (150 + dimensions)};
}

}  // namespace andon::methods
