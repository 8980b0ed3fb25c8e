// Scatter, normal distributions, k-means and the one-class solver, each against the conditions that define it.
#include <algorithm>
#include <numeric>

#include "numeric/chi_squared.hpp"
#include "numeric/gaussian.hpp"
#include "numeric/kmeans.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/one_class.hpp"
#include "numeric/samples.hpp"

namespace andon::testing {
namespace {

/// Three modes `apart` from each other, whose rows are often repeated.
Matrix modes(std::size_t rows, std::size_t cols, double apart, Random& random) {
  Matrix result = matrix_of(rows, cols, [&](std::size_t i, auto) { return apart * (i % 3) + normal(random); });
  for (std::size_t i = 5; i < rows; i += 5) std::ranges::copy(result.row(random.below(i)), result.row(i).begin());
  return result;
}

TEST(OneClassWeights, MeetTheConditionsOfOptimality) {
  Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const Matrix rows = modes(1 + random.below(900), 1 + random.below(12), trial % 2 == 0 ? 3 : 500, random);
    const double nu = trial == 0 ? 1 : 0.01 + 0.9 * random.uniform();
    const double gamma = std::exp(3 * normal(random)) / rows.cols();
    std::vector<std::string> warnings;
    const std::vector<float> weights = one_class_weights(rows, nu, gamma, recording_warnings({.threads = 2}, warnings));
    SCOPED_TRACE(trial);
    EXPECT_TRUE(warnings.empty());
    EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), nu * rows.rows(), 1e-3);
    double least_that_can_rise = INFINITY;
    double most_that_can_fall = 0;
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      double gradient = 0;
      for (std::size_t n = 0; n < rows.rows(); ++n) {
        gradient += weights[n] * std::exp(-gamma * squared_distance(rows.row(i), rows.row(n)));
      }
      ASSERT_TRUE(weights[i] >= 0 && weights[i] <= 1);
      if (weights[i] < 1) least_that_can_rise = std::min(least_that_can_rise, gradient);
      if (weights[i] > 0) most_that_can_fall = std::max(most_that_can_fall, gradient);
    }
    EXPECT_LE(most_that_can_fall, (1 + 1e-3) * least_that_can_rise);
  }
}

TEST(KMeans, EndsWithEachCentreAtTheMeanOfTheRowsNearestToIt) {
  Random random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const Matrix rows = modes(1 + random.below(3000), 1 + random.below(20), 4, random);
    const std::size_t count = 1 + random.below(40);
    const Clusters clusters = kmeans(rows, count, {.threads = 1});
    EXPECT_EQ(clusters.labels, kmeans(rows, count, {.threads = 3}).labels);
    EXPECT_TRUE(clusters.sizes.size() <= count && std::ranges::is_sorted(clusters.sizes, std::greater{}));

    Dense offsets(clusters.centres.rows(), rows.cols());
    std::size_t misplaced = 0;
    NeighbourIndex(clusters.centres).search(rows, 1, {.threads = 1}, [&](std::size_t i, auto nearest) {
      const std::size_t label = clusters.labels[i];
      if (nearest[0].index != label) ++misplaced;
      for (std::size_t j = 0; j < rows.cols(); ++j) offsets(label, j) += rows(i, j) - clusters.centres(label, j);
    });
    EXPECT_LE(misplaced, rows.rows() / 200);
    EXPECT_THAT(offsets.values, ::testing::Each(::testing::DoubleNear(0, 1e-2)));
    for (std::size_t c = 0; c < clusters.sizes.size(); ++c) {
      EXPECT_EQ(clusters.sizes[c], std::ranges::count(clusters.labels, c));
    }
  }
}

TEST(Scatter, IsTheSameOnAnyThreadsAndInAnyPieces) {
  Random random(3);
  const Matrix rows = noise(5000, 7, random);
  const Scatter whole = scatter_of(rows);
  EXPECT_EQ(whole.covariance().values, scatter_of(rows, {.threads = 3}).covariance().values);
  const Scatter rest = whole.without(scatter_of(rows.view().slice(0, 1234)));
  EXPECT_EQ(rest.count(), 5000 - 1234);
  EXPECT_THAT(rest.covariance().values,
              ::testing::Pointwise(::testing::DoubleNear(1e-12),
                                   scatter_of(rows.view().slice(1234, 5000)).covariance().values));
}

TEST(Gaussian, HasTheDeterminantOfItsEigenvalues) {
  Random random(4);
  const Gaussian gaussian(scatter_of(modes(50, 9, 2, random)), 0.1);
  double expected = 0;
  for (const double value : eigen_decomposition(gaussian.covariance()).values) expected += std::log(value / 0.1);
  EXPECT_NEAR(gaussian.log_determinant(), expected, 1e-9);
}

TEST(ChiSquared, MatchesItsClosedFormsAndInverts) {
  for (const double value : {0.0, 0.01, 1.0, 7.0, 60.0, 1e9}) {
    EXPECT_NEAR(chi_squared_share(1, value), std::erf(std::sqrt(value / 2)), 1e-12);
    EXPECT_NEAR(chi_squared_share(2, value), 1 - std::exp(-value / 2), 1e-12);
  }
  EXPECT_NEAR(chi_squared_quantile(100, 0.975), 129.561, 1e-3);
  for (const double degrees : {1.0, 5.0, 8000.0}) {
    for (const double share : {0.01, 0.5, 0.9999}) {
      EXPECT_NEAR(chi_squared_share(degrees, chi_squared_quantile(degrees, share)), share, 1e-9);
    }
  }
}

TEST(Matrix, StartsAsZerosEvenInMemoryThatWasUsed) {
  for (const std::size_t rows : {3, 3, 3, 2000, 2000, 2000}) {
    Matrix matrix(rows, 1000);
    EXPECT_EQ(std::ranges::count(matrix.values(), 0), rows * 1000);
    std::ranges::fill(matrix.values(), 1);
  }
}

}  // namespace
}  // namespace andon::testing
