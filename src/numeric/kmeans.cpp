#include "numeric/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/linalg.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"

namespace andon {
namespace {

constexpr int kMostIterations = 100;
constexpr std::size_t kSettledRows = 1000;  // it ends once fewer than one in this many change cluster

Matrix first_centres(MatrixView rows, std::size_t count, Random random) {
  Matrix centres;
  std::vector<double> squares(rows.rows, INFINITY);
  std::vector<double> running(rows.rows);
  for (std::size_t next = random.below(rows.rows);;) {
    centres.append(rows.slice(next, next + 1));
    for (std::size_t i = 0; i < rows.rows; ++i)
      squares[i] = std::min<double>(squares[i], squared_distance(rows.row(i), rows.row(next)));
    std::partial_sum(squares.begin(), squares.end(), running.begin());
    if (centres.rows() == count || !(running.back() > 0)) return centres;
    next = std::ranges::upper_bound(running, random.uniform() * running.back()) - running.begin();
  }
}

}  // namespace

Clusters kmeans(MatrixView rows, std::size_t count, const Context& ctx) {
  Matrix centres = first_centres(rows, count, Random(ctx.seed));
  std::vector<double> sizes;
  std::vector<std::uint32_t> labels(rows.rows, UINT32_MAX);
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    const std::vector<std::uint32_t> before = labels;
    NeighbourIndex(centres).search(rows, 1, ctx, [&](std::size_t i, auto nearest) { labels[i] = nearest[0].index; });
    Dense sums(centres.rows(), rows.cols);
    sizes.assign(centres.rows(), 0);
    std::size_t moved = 0;
    for (std::size_t i = 0; i < rows.rows; ++i) {
      ++sizes[labels[i]];
      if (labels[i] != before[i]) ++moved;
      for (std::size_t j = 0; j < rows.cols; ++j) sums(labels[i], j) += rows(i, j);
    }
    for (std::size_t c = 0; c < centres.rows(); ++c) {
      for (std::size_t j = 0; j < rows.cols && sizes[c] > 0; ++j)
        centres(c, j) = static_cast<float>(sums(c, j) / sizes[c]);
    }
    if (moved * kSettledRows < rows.rows) break;
  }

  std::vector<std::size_t> order(centres.rows());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t c) { return sizes[c] == 0; });
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t c) { return sizes[c]; });
  std::erase(sizes, 0);
  std::ranges::sort(sizes, std::greater{});
  return {select_rows(centres, order), std::move(sizes)};
}

}  // namespace andon
