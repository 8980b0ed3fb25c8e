#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <set>

#include "numeric/attention.hpp"
#include "numeric/coreset.hpp"
#include "numeric/integer_products.hpp"
#include "numeric/kernels.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"
#include "numeric/spans.hpp"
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
    kernels::attend<kernels::Panels>(queries, keys, values, heads, result.values().data());
    Matrix by_integers = result;
    kernels::attend<kernels::IntegerPanels>(queries, keys, values, heads, by_integers.values().data());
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
      ASSERT_NEAR(by_integers(row, column), sum / weights, 1e-3) << seed;
    }
  }
}

TEST(IntegerProducts, MatchExactOnesOnEveryProcessorAndInAnyBatch) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      Random random(seed);
      Matrix rows = drawn(3 + random.below(30), 1 + random.below(400), random);
      Matrix vectors = drawn(1 + random.below(100), rows.cols(), random);
      // A row of zeros, one that is all in one value, and one that equals a vector reach the ends of the range.
      std::ranges::fill(rows.row(0), 0);
      rows(1, 0) = -1e9;
      std::ranges::copy(vectors.row(0), rows.row(2).begin());
      const Matrix offsets = drawn(1, vectors.rows(), random);
      const kernels::IntegerPanels panels(vectors, -2, offsets.values(), HUGE_VALF);
      Matrix products(rows.rows(), vectors.rows());
      kernels::multiply(rows, panels, products.values().data());
      std::vector<std::uint32_t> least(rows.rows());
      kernels::least_product(rows, panels, least.data());
      for (std::size_t i = 0; i < rows.rows(); ++i) {
        std::vector<float> alone(vectors.rows());
        kernels::may_use_vnni = i % 2 == 0;
        kernels::multiply(rows.view().slice(i, i + 1), panels, alone.data());
        ASSERT_TRUE(std::ranges::equal(alone, products.row(i)));
        ASSERT_EQ(least[i], std::ranges::min_element(alone) - alone.begin());
        for (std::size_t j = 0; j < vectors.rows(); ++j) {
          const double exact = std::inner_product(rows.row(i).begin(), rows.row(i).end(), vectors.row(j).begin(), 0.0);
          const double lengths = std::sqrt(squared_norm(rows.row(i)) * squared_norm(vectors.row(j)));
          ASSERT_NEAR(products(i, j), offsets(0, j) - 2 * exact, 2e-4 * lengths + 1e-6) << seed;
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  kernels::may_use_vnni = true;
}

}  // namespace
}  // namespace andon::testing
