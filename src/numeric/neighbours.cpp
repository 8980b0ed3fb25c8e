#include "numeric/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace andon {
namespace {

constexpr std::size_t kSpare = 2;  // shortlisted beyond k, since the products round
constexpr std::size_t kQueryBlock = 96;

// |q - p|^2 = |q|^2 + |p|^2 - 2 q.p, and |q|^2 does not affect the order.
kernels::Panels distance_panels(const Matrix& points) {
  std::vector<float> norms(points.rows());
  for (std::size_t i = 0; i < points.rows(); ++i) {
    norms[i] = std::inner_product(points.row(i).begin(), points.row(i).end(), points.row(i).begin(), 0.0F);
  }
  return {points, -2, norms, std::numeric_limits<float>::infinity()};
}

}  // namespace

float squared_distance(std::span<const float> a, std::span<const float> b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t j = 0; j < a.size(); ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

NeighbourIndex::NeighbourIndex(Matrix points) : points_(std::move(points)), panels_(distance_panels(points_)) {}

void NeighbourIndex::search(MatrixView queries, std::size_t k, const Context& ctx, const Visit& visit) const {
  const std::size_t keep = std::min(k + kSpare, points_.rows());
  parallel_blocks(ctx, queries.rows, kQueryBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<kernels::Match> shortlists((end - begin) * keep);
    kernels::least_products(queries.slice(begin, end), panels_, keep, shortlists.data());
    std::vector<Neighbour> nearest(keep);
    for (std::size_t query = begin; query < end; ++query) {
      for (std::size_t n = 0; n < keep; ++n) {
        const std::uint32_t index = shortlists[(query - begin) * keep + n].index;
        const Neighbour found{std::sqrt(squared_distance(queries.row(query), points_.row(index))), index};
        std::size_t place = n;
        for (; place > 0 && nearest[place - 1].distance > found.distance; --place) nearest[place] = nearest[place - 1];
        nearest[place] = found;
      }
      visit(query, std::span(nearest).first(k));
    }
  });
}

}  // namespace andon
