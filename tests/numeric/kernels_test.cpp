#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <set>

#include "numeric/linear_map.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/samples.hpp"

namespace andon::testing {
namespace {

class EveryTarget : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(Kernels, EveryTarget, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

void expect_true_neighbours(const Matrix& points, MatrixView queries, std::size_t k) {
  std::vector<std::vector<Neighbour>> found(queries.rows);
  NeighbourIndex(points).search(queries, k, {.threads = 1}, [&](std::size_t query, std::span<const Neighbour> nearest) {
    found[query].insert(found[query].end(), nearest.begin(), nearest.end());
  });
  for (std::size_t query = 0; query < queries.rows; ++query) {
    std::vector<double> distances(points.rows());
    for (std::size_t n = 0; n < points.rows(); ++n) {
      for (std::size_t j = 0; j < points.cols(); ++j) {
        distances[n] = std::hypot(distances[n], static_cast<double>(queries(query, j)) - points(n, j));
      }
    }
    std::vector<double> rising = distances;
    std::ranges::sort(rising);
    ASSERT_EQ(found[query].size(), k);
    std::set<std::size_t> distinct;
    for (const auto [distance, index] : found[query]) {
      ASSERT_NEAR(distance, rising[distinct.size()], 1e-4 * distance) << points.rows() << " by " << points.cols();
      ASSERT_NEAR(distance, distances.at(index), 1e-5 * distance);
      ASSERT_TRUE(distinct.insert(index).second);
    }
  }
}

TEST_P(EveryTarget, FindsNeighboursAtEveryTailSize) {
  for (std::size_t points = 1; points <= 66; ++points) {
    for (std::size_t queries = 0; queries <= 7; ++queries) {
      const std::size_t cols = 1 + random_.below(18);
      const Matrix rows = noise(queries, cols, random_);
      expect_true_neighbours(noise(points, cols, random_), rows, queries == 7 ? points : 1 + random_.below(points));
    }
  }
}

TEST_P(EveryTarget, FindsNeighboursAmongTiesAndDuplicates) {
  for (const std::size_t cols : {1, 5}) {
    const Matrix grid = matrix_of(200, cols, [&](auto, auto) { return random_.below(2); });
    for (const std::size_t k : {1, 9, 200}) expect_true_neighbours(grid, grid, k);
  }
}

TEST_P(EveryTarget, FindsNeighboursInTightClustersFarFromTheOrigin) {
  for (const std::size_t cols : {2, 6, 20}) {
    for (const auto [offset, spread] : {std::array{1e4, 1.0}, {100.0, 1.0}, {1.0, 1e-4}}) {
      const auto modes = [&, offset = offset, spread = spread](std::size_t i, auto) {
        return offset * (static_cast<double>(i % 3) - 1) + spread * normal(random_);
      };
      const Matrix points = matrix_of(300, cols, modes);
      expect_true_neighbours(points, matrix_of(100, cols, modes), 3);
    }
  }
}

TEST_P(EveryTarget, FindsNeighboursOfOverlappingWindowsAndOfRemoteQueries) {
  const Matrix points = noise(90, 8, random_);
  expect_true_neighbours(points, noise(110, 2, random_).view().windows(4), 2);
  expect_true_neighbours(points, matrix_of(20, 8, [&](auto, auto) { return 1e6 * normal(random_); }), 2);
}

TEST_P(EveryTarget, MapsRowsLinearlyAtEveryTailSize) {
  for (std::size_t outputs = 1; outputs <= 66; ++outputs) {
    Dense weights(outputs, 1 + random_.below(18));
    std::vector<double> centre(weights.cols);
    for (double& value : weights.values) value = normal(random_);
    for (double& value : centre) value = normal(random_);
    const Matrix rows = noise(outputs == 33 ? 400 : outputs % 14, weights.cols, random_);
    const Matrix mapped = LinearMap(weights, centre).apply(rows, {.threads = 1});
    const Matrix expected = matrix_of(rows.rows(), outputs, [&](std::size_t i, std::size_t output) {
      double sum = 0;
      for (std::size_t j = 0; j < weights.cols; ++j) sum += weights(output, j) * (rows(i, j) - centre[j]);
      return sum;
    });
    ASSERT_EQ(mapped.values().size(), expected.values().size());
    for (std::size_t n = 0; n < mapped.values().size(); ++n)
      ASSERT_NEAR(mapped.values()[n], expected.values()[n], 2e-5);
  }
}

struct Node {
  kernels::Split split{};
  std::vector<Node> sides;
};

Node grow(int depth, std::int32_t& leaves, std::vector<kernels::Split>& preorder, Random& random) {
  Node node{{static_cast<std::uint32_t>(random.below(5)), static_cast<float>(random.below(8)), leaves, 0}};
  if (depth == 0 || random.below(6) == 0) {
    ++leaves;
    return node;
  }
  const std::size_t place = preorder.size();
  preorder.push_back(node.split);
  node.sides.push_back(grow(depth - 1, leaves, preorder, random));
  preorder[place].right_leaf = leaves;
  node.sides.push_back(grow(depth - 1, leaves, preorder, random));
  return node;
}

TEST_P(EveryTarget, FindsTheLeafThatAWalkReaches) {
  const Matrix columns = matrix_of(5, kernels::kTreeBlock, [&](auto, auto) { return random_.below(8); });
  for (int tree = 0; tree < 40; ++tree) {
    std::int32_t leaf_count = 0;
    std::vector<kernels::Split> splits;
    const Node root = grow(tree % 10, leaf_count, splits, random_);
    std::vector<std::int32_t> leaves(kernels::kTreeBlock, -1);
    kernels::find_leaves(columns.values().data(), splits, leaves.data());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      const Node* node = &root;
      while (!node->sides.empty()) node = &node->sides[columns(node->split.column, i) < node->split.threshold ? 0 : 1];
      ASSERT_EQ(leaves[i], node->split.first_leaf);
    }
  }
}

}  // namespace
}  // namespace andon::testing
