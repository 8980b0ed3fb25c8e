#include "methods/graph/surroundings.hpp"

#include <algorithm>
#include <vector>

namespace andon {
namespace {

constexpr std::size_t kConvolvedAtOnce = 256;

/// The sums are in double precision, so that the order of the nodes hardly matters.
void mean_around(const Graph& graph, std::size_t node, const Matrix& signals, std::span<float> means) {
  std::vector<double> sums(signals.row(node).begin(), signals.row(node).end());
  for (const std::uint32_t other : graph.neighbours(node)) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += signals(other, j);
  }
  const auto count = static_cast<double>(graph.degree(node) + 1);
  std::ranges::transform(sums, means.begin(), [&](double sum) { return static_cast<float>(sum / count); });
}

}  // namespace

Matrix Surroundings::convolved(std::span<const std::uint64_t> row_numbers, const Context& ctx) const {
  const std::size_t cols = signals_.cols();
  if (const std::scoped_lock lock(mutex_); first_hop_.rows() == 0) {
    Matrix means(graph_.nodes(), cols);
    parallel_blocks(ctx, graph_.nodes(), kConvolvedAtOnce, [&](std::size_t begin, std::size_t end) {
      for (std::size_t node = begin; node < end; ++node) mean_around(graph_, node, signals_, means.row(node));
    });
    first_hop_ = std::move(means);
  }
  Matrix both(row_numbers.size(), kHops * cols);
  parallel_blocks(ctx, both.rows(), kConvolvedAtOnce, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::ranges::copy(first_hop_.row(row_numbers[i] - 1), both.row(i).begin());
      mean_around(graph_, row_numbers[i] - 1, first_hop_, both.row(i).last(cols));
    }
  });
  return both;
}

Matrix side_by_side(MatrixView left, MatrixView right) {
  Matrix both(left.rows, left.cols + right.cols);
  for (std::size_t i = 0; i < left.rows; ++i)
    std::ranges::copy(right.row(i), std::ranges::copy(left.row(i), both.row(i).begin()).out);
  return both;
}

}  // namespace andon
