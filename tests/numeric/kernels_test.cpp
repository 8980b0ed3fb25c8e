#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "numeric/gaussian.hpp"
#include "numeric/gaussian_sum.hpp"
#include "numeric/linear_map.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/rank_index.hpp"
#include "numeric/samples.hpp"
#include "numeric/sorting.hpp"
#include "numeric/spheres.hpp"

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

TEST_P(EveryTarget, FindsNeighboursAmongEnoughPointsForAFirstLook) {
  for (const std::size_t cols : {2, 7, 40}) {
    const Matrix points = noise(1500 + random_.below(40), cols, random_);
    for (const std::size_t k : {1, 14, 15, 60}) expect_true_neighbours(points, noise(13, cols, random_), k);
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

TEST_P(EveryTarget, GathersWeightedMomentsAtEveryTailSize) {
  for (std::size_t cols = 1; cols <= 35; ++cols) {
    const Matrix rows = noise(3 + random_.below(120), cols, random_);
    std::vector<float> weights(rows.rows());
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = i % 3 == 1 ? 0 : static_cast<float>(random_.uniform());
    const auto mean_of = [&](auto value) {
      double sum = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) sum += static_cast<double>(weights[i]) * value(i);
      return sum / std::accumulate(weights.begin(), weights.end(), 0.0);
    };
    const Scatter scatter = scatter_of(rows, {.threads = 1}, weights);
    const std::vector<double> mean = scatter.mean();
    const Dense covariance = scatter.covariance();
    for (std::size_t j = 0; j < cols; ++j) {
      ASSERT_NEAR(mean[j], mean_of([&](std::size_t i) { return rows(i, j); }), 1e-12);
      for (std::size_t k = 0; k < cols; ++k) {
        ASSERT_NEAR(covariance(j, k),
                    mean_of([&](std::size_t i) { return (rows(i, j) - mean[j]) * (rows(i, k) - mean[k]); }), 1e-12);
      }
    }
  }
}

TEST_P(EveryTarget, MeasuresMahalanobisDistancesAtEveryTailSize) {
  for (std::size_t cols = 1; cols <= 66; ++cols) {
    const Gaussian gaussian(scatter_of(noise(80, cols, random_)), 0.1);
    const Dense precision = inverse(gaussian.covariance());
    const Matrix rows = noise(cols % 14, cols, random_);
    std::vector<float> found(rows.rows());
    gaussian.squared_distances(rows, found.data());
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      const auto offset = [&](std::size_t j) { return rows(i, j) - gaussian.mean()[j]; };
      double expected = 0;
      for (std::size_t n = 0; n < cols * cols; ++n)
        expected += precision.values[n] * offset(n / cols) * offset(n % cols);
      ASSERT_NEAR(found[i], expected, 1e-5 * (1 + expected));
    }
  }
}

TEST_P(EveryTarget, SumsGaussiansNearAndFarAtEveryTailSize) {
  for (std::size_t count = 1; count <= 66; ++count) {
    const std::size_t cols = 1 + random_.below(9);
    const double offset = count % 2 == 0 ? 0 : 3000;
    const Matrix points = matrix_of(count, cols, [&](auto, auto) { return offset + normal(random_); });
    const Matrix rows =
        matrix_of(14, cols, [&](std::size_t i, auto) { return offset + (i == 0 ? 1000 : 1) * normal(random_); });
    std::vector<float> weights(count);
    for (float& weight : weights) weight = static_cast<float>(0.01 + random_.uniform());
    const GaussianSum sum(points, weights, 0.3);
    const auto found = sum.logarithms(rows, {.threads = 1});
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      std::vector<double> exponents(count);
      for (std::size_t n = 0; n < count; ++n) {
        exponents[n] = std::log(weights[n]) - 0.3 * squared_distance(rows.row(i), points.row(n));
      }
      const double peak = std::ranges::max(exponents);
      double total = 0;
      for (const double exponent : exponents) total += std::exp(exponent - peak);
      ASSERT_NEAR(found[i].value, peak + std::log(total), 1e-5 * (1 + std::abs(peak)));
      ASSERT_NEAR(exponents.at(found[i].largest), peak, 1e-5 * (1 + std::abs(peak)));
    }
  }
}

TEST_P(EveryTarget, FindsTheSmallestCoveringSphereOfEverySet) {
  for (std::size_t sets = 1; sets <= 40; ++sets) {
    const Matrix spheres = matrix_of(3, 3 * sets, [&](auto, auto) { return random_.below(9); });
    double sum = 0;
    for (std::size_t set = 0; set < sets; ++set) {
      std::vector<std::pair<float, float>> covering{{INFINITY, 1}};
      for (std::size_t s = set; s < spheres.cols(); s += sets) {
        if (spheres(0, s) <= spheres(1, s)) covering.emplace_back(spheres(1, s), spheres(2, s));
      }
      sum += std::ranges::min(covering, {}, &std::pair<float, float>::first).second;
    }
    const kernels::Cover found = kernels::cover(spheres.row(0), spheres.row(1), spheres.row(2), sets);
    ASSERT_NEAR(found.mean, sum / sets, 1e-5);
    ASSERT_EQ(found.nearest, std::ranges::min_element(spheres.row(0)) - spheres.row(0).begin());
  }
}

TEST_P(EveryTarget, CombinesColumns) {
  const Matrix columns = noise(5, kernels::kTreeBlock, random_);
  const std::vector<kernels::Addend> addends{{4, 2}, {0, -1}, {1, 0.5}, {1, 0}};
  Matrix sums(2, kernels::kTreeBlock);
  kernels::combine_columns(columns.values().data(), addends, 2, sums.values().data());
  for (std::size_t i = 0; i < sums.cols(); ++i) {
    ASSERT_FLOAT_EQ(sums(0, i), 2 * columns(4, i) - columns(0, i));
    ASSERT_FLOAT_EQ(sums(1, i), columns(1, i) / 2);
  }
}

TEST_P(EveryTarget, RanksValuesAtEveryDepthWithAndWithoutTies) {
  for (const std::size_t size : {1, 15, 16, 17, 255, 256, 257, 4096, 5000}) {
    for (const double spread : {3.0, 1e4}) {
      const auto value = [&](auto, auto) { return std::round(spread * normal(random_)); };
      Matrix held = matrix_of(1, size, value);
      const std::span<float> sorted = held.row(0);
      std::ranges::sort(sorted);
      Matrix values = matrix_of(1, 50, value);
      std::ranges::copy(std::array{-INFINITY, sorted.front(), sorted.back(), INFINITY}, values.row(0).begin());
      std::array<std::uint32_t, 50> below{};
      std::array<std::uint32_t, 50> at_most{};
      RankIndex(sorted).count(values.row(0), below.data(), at_most.data());
      for (std::size_t i = 0; i < below.size(); ++i) {
        ASSERT_EQ(below.at(i), std::ranges::lower_bound(sorted, values(0, i)) - sorted.begin());
        ASSERT_EQ(at_most.at(i), std::ranges::upper_bound(sorted, values(0, i)) - sorted.begin());
      }
    }
  }
}

TEST(QuickSort, MatchesTheStandardSortWithTiesAndLeavesNoNegativeZero) {
  Random random(1);
  for (const std::size_t size : {1, 2, 17, 300, 5000}) {
    Matrix values = matrix_of(1, size, [&](auto, auto) { return std::round(20 * normal(random)); });
    std::vector<float> expected(values.row(0).begin(), values.row(0).end());
    std::ranges::sort(expected);
    sort_quickly(values.row(0));
    EXPECT_TRUE(std::ranges::equal(values.row(0), expected));
    EXPECT_TRUE(std::ranges::none_of(values.row(0), [](float value) { return value == 0 && std::signbit(value); }));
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
