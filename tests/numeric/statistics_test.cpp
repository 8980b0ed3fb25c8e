#include "numeric/statistics.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "numeric/column_moments.hpp"
#include "numeric/columnwise.hpp"
#include "numeric/drift.hpp"
#include "numeric/linalg.hpp"
#include "numeric/samples.hpp"

namespace andon::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pointwise;

std::vector<double> autoregression(std::size_t count, double memory, Random& random) {
  std::vector<double> values(count);
  double level = 0;
  for (double& value : values) value = level = memory * level + normal(random);
  return values;
}

TEST(Statistics, AQuantileOfManyValuesIsRightInAnyOrderAndWithTies) {
  Random random(1);
  for (const std::size_t distinct : {1, 2, 7, 100000}) {
    std::vector<double> rising(4001);
    for (double& value : rising) value = static_cast<double>(random.below(distinct));
    std::vector<double> shuffled = rising;
    std::ranges::sort(rising);
    for (const std::size_t eighths : {0, 1, 4, 7, 8}) {
      for (std::vector<double> values : {shuffled, rising, std::vector(rising.rbegin(), rising.rend())})
        EXPECT_EQ(quantile(values, eighths / 8.0), rising[500 * eighths]);
    }
  }
}

TEST(Statistics, ColumnMomentsAreThoseOfEachColumnsReadings) {
  Random random(2);
  Matrix rows(3000, 3);
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    rows(i, 0) = static_cast<float>(1e4 + normal(random));
    rows(i, 1) = 0.1F;
    rows(i, 2) = i % 3 == 0 ? NAN : static_cast<float>(normal(random));
  }
  const std::vector<Moments> found = column_moments(rows, {});
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    const Moments wanted = moments(column_of(rows, j));
    EXPECT_NEAR(found[j].mean, wanted.mean, 1e-9);
    EXPECT_NEAR(found[j].deviation, wanted.deviation, 1e-9 * wanted.deviation);
  }
}

TEST(Statistics, TheRankedValueOfEachColumnIsThatOfSorting) {
  Random random(3);
  for (const std::size_t cols : {3, 8, 21}) {
    Matrix rows(50, cols);
    for (float& value : rows.values()) value = static_cast<float>(random.below(30));
    std::vector<float> found(cols);
    kernels::ranked_in_columns(rows, 7, found.data());
    for (std::size_t j = 0; j < cols; ++j) {
      std::vector<double> rising = column_of(rows, j);
      std::ranges::sort(rising);
      EXPECT_EQ(found[j], rising[6]);
    }
  }
}

TEST(Statistics, QuantilesAndRanksFollowTheirDefinitions) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int8_t>& drawn, std::uint8_t position) {
    std::vector<double> values(drawn.begin(), drawn.end());
    values.push_back(0);
    const std::vector<double> ranked = ranks(values);
    std::vector<double> rising = values;
    std::ranges::sort(rising);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto tied = std::ranges::equal_range(rising, values[i]);
      RC_ASSERT(ranked[i] == (tied.begin() - rising.begin()) + (tied.size() - 1) / 2.0);
    }
    const double share = position / 255.0;
    const double place = share * (values.size() - 1);
    const double below = rising[static_cast<std::size_t>(place)];
    const double above = rising[static_cast<std::size_t>(std::ceil(place))];
    RC_ASSERT(std::abs(quantile(values, share) - below - (above - below) * (place - std::floor(place))) < 1e-9);
  }));
}

TEST(Statistics, MomentsKeepTheirDigitsAndKnowAConstant) {
  const auto [mean, deviation] = moments(std::vector{1e15 - 1, 1e15 + 1});
  EXPECT_EQ(mean, 1e15);
  EXPECT_EQ(deviation, 1);
  EXPECT_EQ(moments(std::vector(1000, 0.1)).deviation, 0);
  EXPECT_TRUE(std::isnan(moments({}).mean) && std::isnan(quantile({}, 0.5)));
  EXPECT_DOUBLE_EQ(robust_deviation(std::vector{1.0, 2.0, 4.0, 7.0, 1e9}, 4), 3 * kMadToDeviation);
  EXPECT_THAT(readings(std::vector<double>{1, NAN, 2}), ElementsAre(1, 2));
}

TEST(Statistics, AutocorrelationMatchesDirectSums) {
  Random random(1);
  for (const std::size_t count : {2, 3, 31, 64, 100}) {
    const std::vector<double> values = autoregression(count, 0.7, random);
    const auto [mean, deviation] = moments(values);
    std::vector<double> direct(count + 2);
    for (std::size_t lag = 0; lag < count; ++lag) {
      for (std::size_t i = lag; i < count; ++i) direct[lag] += (values[i] - mean) * (values[i - lag] - mean);
      direct[lag] /= count * deviation * deviation;
    }
    EXPECT_THAT(autocorrelation(values, direct.size()), Pointwise(DoubleNear(1e-10), direct));
    EXPECT_NEAR(lag_one_autocorrelation(values), direct[1], 1e-10);
  }
  EXPECT_THAT(autocorrelation(std::vector(9, 2.0), 2), ElementsAre(0, 0));
}

TEST(Statistics, CorrelationTimeIsThatOfAnAutoregression) {
  Random random(1);
  for (const double memory : {0.0, 0.5, 0.9}) {
    const double expected = (1 + memory) / (1 - memory);
    EXPECT_NEAR(correlation_time(autoregression(20000, memory, random)), expected, 0.25 * expected);
  }
  for (const std::size_t count : {0, 1, 50}) EXPECT_EQ(correlation_time(std::vector(count, 2.0)), 1);
}

TEST(Statistics, FindsAPeriodOnlyWhereThereIsOne) {
  Random random(1);
  for (const std::size_t period : {2, 7, 24, 100}) {
    std::vector<double> values(10 * period + 100);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::cos(2 * std::numbers::pi * i / period) + 0.2 * normal(random);
    }
    EXPECT_NEAR(dominant_period(values), period, 0.02 * period);
    EXPECT_EQ(dominant_period(std::span(values).first(2 * period)), 0);
  }
  for (const double memory : {0.0, 0.9, 1.0}) EXPECT_EQ(dominant_period(autoregression(2000, memory, random)), 0);
  for (const std::size_t count : {0, 1, 50}) EXPECT_EQ(dominant_period(std::vector(count, 2.0)), 0);
}

TEST(Drift, TellsAWalkFromNoiseConstantsAndGaps) {
  Random random(1);
  const std::vector<double> walk = autoregression(2000, 1, random);
  const Matrix series = matrix_of(walk.size(), 4, [&](std::size_t i, std::size_t j) {
    return std::vector<double>{normal(random), walk[i], 5, NAN}[j];
  });
  EXPECT_EQ(wandering_columns(series), (std::vector{false, true, false, false}));
  EXPECT_EQ(wandering_columns(series.view().slice(0, 20)), std::vector(4, false));
  EXPECT_THAT(wandering_columns(Matrix(200, 0)), IsEmpty());
}

TEST(Drift, CanExcuseSensorsThatFollowOneLoad) {
  Random random(2);
  const std::vector<double> load = autoregression(2000, 1, random);
  const std::vector<double> own = autoregression(2000, 1, random);
  const Matrix series = matrix_of(load.size(), 4, [&](std::size_t i, std::size_t j) {
    return (j < 3 ? load[i] * (1 + j) : own[i]) + normal(random);
  });
  EXPECT_EQ(wandering_columns(series, Coupled::steady), (std::vector{false, false, false, true}));
  EXPECT_EQ(wandering_columns(series, Coupled::wandering), std::vector(4, true));
}

TEST(Drift, SeesASensorThatIsLoggedOnEveryOtherRow) {
  const Matrix series = matrix_of(8000, 2, [](std::size_t i, std::size_t j) { return i % 2 == j ? 0.1 * i : NAN; });
  EXPECT_EQ(wandering_columns(series, Coupled::wandering), std::vector(2, true));
}

TEST(Algebra, ScatterGivesTheCovarianceOfAnyPart) {
  Random random(1);
  const Matrix rows = matrix_of(700, 3, [&](auto, std::size_t j) { return 100.0 * j + normal(random); });
  Scatter all = scatter_of(rows.view().slice(0, 301));
  all.add(rows.view().slice(301, 700));
  const Scatter rest = all.without(scatter_of(rows.view().slice(600, 700)));
  ASSERT_EQ(rest.count(), 600);
  const std::vector<double> mean = rest.mean();
  Dense covariance(3, 3);
  for (std::size_t j = 0; j < 3; ++j) {
    EXPECT_NEAR(mean[j], moments(column_of(rows.view().slice(0, 600), j)).mean, 1e-10);
    for (std::size_t k = 0; k < 3; ++k) {
      for (std::size_t i = 0; i < 600; ++i) covariance(j, k) += (rows(i, j) - mean[j]) * (rows(i, k) - mean[k]) / 600;
    }
  }
  EXPECT_THAT(rest.covariance().values, Pointwise(DoubleNear(1e-9), covariance.values));
}

TEST(Algebra, MultipliesTransposesAndCuts) {
  Dense wide(2, 3);
  wide.values = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(wide.transposed().values, ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(product(wide.block(0, 1, 2, 2), wide).values, ElementsAre(14, 19, 24, 29, 40, 51));
}

TEST(Algebra, InvertsAndDecomposes) {
  Random random(1);
  for (const std::size_t size : {1, 2, 9, 40}) {
    const Dense matrix = scatter_of(noise(100, size, random)).covariance();
    const auto [values, vectors] = eigen_decomposition(matrix);
    Dense identity(size, size);
    Dense diagonal(size, size);
    for (std::size_t j = 0; j < size; ++j) {
      identity(j, j) = 1;
      diagonal(j, j) = values[j];
    }
    EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
    EXPECT_THAT(product(matrix, inverse(matrix)).values, Pointwise(DoubleNear(1e-10), identity.values));
    EXPECT_THAT(product(vectors.transposed(), vectors).values, Pointwise(DoubleNear(1e-10), identity.values));
    EXPECT_THAT(product(matrix, vectors).values, Pointwise(DoubleNear(1e-10), product(vectors, diagonal).values));
  }
  EXPECT_THAT(refusal([] { inverse(Dense(2, 2)); }), HasSubstr("singular"));
}

TEST(Random, SamplesDifferentIndicesReproducibly) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed, std::uint8_t population, std::uint8_t count) {
    const std::vector<std::size_t> sample = Random(seed).sample(population, count);
    const std::set<std::size_t> distinct(sample.begin(), sample.end());
    RC_ASSERT(sample.size() == std::min(population, count) && distinct.size() == sample.size());
    for (const std::size_t index : sample) RC_ASSERT(index < population);
    RC_ASSERT(sample == Random(seed).sample(population, count));
  }));
}

TEST(Random, IsUniformWithinAndAcrossStreams) {
  std::vector<double> shares(40);
  Random random(7);
  for (std::uint64_t stream = 0; stream < 10000; ++stream) {
    shares.at(static_cast<std::size_t>(10 * random.uniform())) += 1e-4;
    shares.at(10 + Random(7, stream).below(10)) += 1e-4;
    shares.at(20 + random.sample(10, 1).back()) += 1e-4;
    shares.at(30 + random.sample(10, 10).back()) += 1e-4;
  }
  EXPECT_THAT(shares, Each(DoubleNear(0.1, 0.012)));
}

}  // namespace
}  // namespace andon::testing
