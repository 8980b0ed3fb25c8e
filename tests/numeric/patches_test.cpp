#include <cmath>
#include <set>

#include "numeric/attention.hpp"
#include "numeric/coreset.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

Matrix drawn(std::size_t rows, std::size_t cols, Random& random) {
  Matrix matrix(rows, cols);
  for (float& value : matrix.values()) value = static_cast<float>(random.normal());
  return matrix;
}

TEST(Coreset, AlwaysTakesTheFurthestPoint) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Matrix points = drawn(1 + random.below(4000), 1 + random.below(20), random);
    const std::vector<std::size_t> chosen = greedy_coreset(points, 200, {});
    ASSERT_EQ(std::set(chosen.begin(), chosen.end()).size(), std::min<std::size_t>(200, points.rows()));
    EXPECT_EQ(chosen, greedy_coreset(points, 200, {.threads = 1}));
    std::vector<float> gaps(points.rows(), 1e30F);
    for (const std::size_t centre : chosen) {
      ASSERT_GE(gaps[centre], std::ranges::max(gaps) - 1e-4F) << seed;
      for (std::size_t i = 0; i < gaps.size(); ++i)
        gaps[i] = std::min(gaps[i], squared_distance(points.row(i), points.row(centre)));
    }
  }
}

TEST(Coreset, TakesEqualPointsOnceEach) {
  const std::vector<std::size_t> chosen = greedy_coreset(Matrix(3000, 2), 5000, {});
  EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), 3000);
}

TEST(Attention, MatchesItsDefinition) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const std::size_t heads = 1 + random.below(3);
    const std::size_t width = 1 + random.below(40);
    const Matrix queries = drawn(1 + random.below(70), heads * width, random);
    const Matrix keys = drawn(1 + random.below(70), heads * width, random);
    const Matrix values = drawn(keys.rows(), heads * width, random);
    Matrix result(queries.rows(), queries.cols());
    kernels::attend(queries, keys, values, heads, result.values().data());
    for (std::size_t cell = 0; cell < result.values().size(); ++cell) {
      const std::size_t row = cell / result.cols();
      const std::size_t column = cell % result.cols();
      double sum = 0;
      double weights = 0;
      for (std::size_t key = 0; key < keys.rows(); ++key) {
        double likeness = 0;
        for (std::size_t j = column / width * width; j < (column / width + 1) * width; ++j)
          likeness += queries(row, j) * keys(key, j);
        weights += std::exp(likeness / std::sqrt(width));
        sum += std::exp(likeness / std::sqrt(width)) * values(key, column);
      }
      ASSERT_NEAR(result(row, column), sum / weights, 1e-4) << seed;
    }
  }
}

}  // namespace
}  // namespace andon::testing
