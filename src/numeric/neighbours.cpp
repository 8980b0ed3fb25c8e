#include "numeric/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "numeric/spans.hpp"

namespace andon {
namespace {

constexpr std::size_t kSpare = 2;  // shortlisted beyond k, since the products round
constexpr std::size_t kQueryBlock = 96;
constexpr std::size_t kFewColumns = 3;  // up to here neighbours lie too close for products, which save little
constexpr float kNever = std::numeric_limits<float>::infinity();

// |q - p|^2 = |q|^2 + |p|^2 - 2 q.p, and |q|^2 does not affect the order.
kernels::Panels product_panels(const Matrix& points) {
  std::vector<float> norms(points.rows());
  for (std::size_t i = 0; i < points.rows(); ++i) norms[i] = static_cast<float>(squared_norm(points.row(i)));
  return {points, -2, norms, kNever};
}

/// Whether a point whose product came out at `cutoff` or more can still be nearer than `distance`.
bool may_hide_nearer(std::span<const float> query, double cutoff, double distance) {
  constexpr double kRoundoff = 0x1p-24;
  constexpr double kTied = 1 - 1e-4;  // of squared distances
  if (distance == 0) return false;
  const double square = squared_norm(query);
  const double norm = std::sqrt(square);
  const double reach = norm + distance;  // the largest norm of a nearer point
  const double error = static_cast<double>(query.size() + 2) * kRoundoff * reach * (reach + 2 * norm);
  return square + cutoff - error < kTied * distance * distance;
}

}  // namespace

float squared_distance(std::span<const float> a, std::span<const float> b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t j = 0; j < a.size(); ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

NeighbourIndex::NeighbourIndex(Matrix points) : points_(std::move(points)), panels_(product_panels(points_)) {}

void NeighbourIndex::measure(std::span<const float> query, const kernels::Match* shortlist,
                             std::span<Neighbour> nearest) const {
  for (std::size_t n = 0; n < nearest.size(); ++n) prefetch(points_.row(shortlist[n].index));
  for (std::size_t n = 0; n < nearest.size(); ++n) {
    const Neighbour found{std::sqrt(squared_distance(query, points_.row(shortlist[n].index))), shortlist[n].index};
    std::size_t place = n;
    for (; place > 0 && nearest[place - 1].distance > found.distance; --place) nearest[place] = nearest[place - 1];
    nearest[place] = found;
  }
}

void NeighbourIndex::search(MatrixView queries, std::size_t k, const Context& ctx, const Visit& visit) const {
  const std::size_t keep = std::min(k + kSpare, points_.rows());
  const bool by_products = queries.cols > kFewColumns;
  parallel_blocks(ctx, queries.rows, kQueryBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<kernels::Match> shortlists((end - begin) * keep);
    std::vector<Neighbour> measured(keep);
    const std::span<Neighbour> nearest = std::span(measured).first(k);
    if (by_products) kernels::least_products(queries.slice(begin, end), panels_, keep, shortlists.data());

    std::vector<std::size_t> unsettled;
    for (std::size_t query = begin; query < end; ++query) {
      const kernels::Match* shortlist = &shortlists[(query - begin) * keep];
      if (by_products) measure(queries.row(query), shortlist, measured);
      if (by_products && !may_hide_nearer(queries.row(query), shortlist[keep - 1].value, nearest.back().distance)) {
        visit(query, nearest);
      } else {
        unsettled.push_back(query);
      }
    }
    if (unsettled.empty()) return;

    kernels::least_distances(select_rows(queries, unsettled), panels_, k, shortlists.data());
    for (std::size_t u = 0; u < unsettled.size(); ++u) {
      measure(queries.row(unsettled[u]), &shortlists[u * k], nearest);
      visit(unsettled[u], nearest);
    }
  });
}

}  // namespace andon
