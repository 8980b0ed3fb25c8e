#include "agents/judge/semantic_judge.hpp"
#include "agents/judge/term_regression.hpp"
#include "agents/judge/utility_mlp.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

struct Row {
  std::size_t set = 0;
  std::vector<std::size_t> terms;
  double value = 0;
};

/// Minimises the weighted squares one unknown at a time. The last `weights.size()` unknowns are the sets' levels.
std::vector<double> descended(const std::vector<Row>& rows, std::span<const double> weights, std::size_t terms,
                              double ridge) {
  std::vector<double> unknowns(terms + weights.size());
  for (std::size_t step = 0; step < 3000 * unknowns.size(); ++step) {
    const std::size_t u = step % unknowns.size();
    double slope = u < terms ? -ridge * unknowns[u] : 0;
    double curvature = u < terms ? ridge : 0;
    for (const Row& row : rows) {
      if (u != terms + row.set && std::ranges::count(row.terms, u) == 0) continue;
      double error = row.value - unknowns[terms + row.set];
      for (const std::size_t term : row.terms) error -= unknowns[term];
      slope += weights[row.set] * error;
      curvature += weights[row.set];
    }
    unknowns[u] += slope / curvature;
  }
  return unknowns;
}

TEST(TermRegression, MatchesCoordinateDescentOnRandomExamples) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Random random(seed);
    TermRegression regression(true);
    std::vector<Row> rows;
    std::vector<double> weights;
    for (std::size_t set = 0; set < 4; ++set) {
      weights.push_back(0.1 + random.uniform());
      regression.begin_set();
      for (std::size_t r = 0; r < 3 + set; ++r) {
        const Row& row = rows.emplace_back(set, std::vector<std::size_t>{r % 3, 3 + random.below(2)}, random.uniform());
        regression.add({std::to_string(row.terms[0]), std::to_string(row.terms[1])}, row.value);
      }
    }
    const std::vector<double> expected = descended(rows, weights, 5, 0.3);
    const TermRegression::Fit fit = regression.solve(weights, 0.3);
    for (std::size_t term = 0; term < 5; ++term)
      EXPECT_NEAR(fit({std::to_string(term)}) - fit({"new"}), expected[term], 1e-5);
  }
}

TEST(TermRegression, IsLessSureOfWhatVariesOrIsNew) {
  TermRegression regression(false);
  for (int set = 0; set < 20; ++set) {
    regression.begin_set();
    regression.add({"steady"}, 0.5);
    regression.add({"erratic"}, set % 2);
  }
  const TermRegression::Fit fit = regression.solve(std::vector(20, 1.0), 1e-6);
  EXPECT_NEAR(fit.deviation({"erratic"}), 0.5, 0.01);
  EXPECT_LT(fit.deviation({"steady"}), 0.1);
  EXPECT_FALSE(fit.knows({"new"}));
  EXPECT_GT(fit.deviation({"new"}), 0.5);
}

Matrix random_rows(std::size_t rows, Random& random) {
  Matrix matrix(rows, 5);
  for (float& value : matrix.values()) value = static_cast<float>(2 * random.uniform() - 1);
  return matrix;
}

TEST(UtilityMlp, IsAHiddenLayerOnTheJoinedEmbeddings) {
  Random random(1);
  const Matrix plan = random_rows(1, random);
  const Matrix task = random_rows(1, random);
  UtilityMlp head(5, 7, 2);
  const std::span<const float> weights = head.weights();
  double expected = weights.back();
  for (std::size_t h = 0; h < 7; ++h) {
    double sum = weights[70 + h];
    for (std::size_t i = 0; i < 10; ++i) sum += weights[7 * i + h] * (i < 5 ? plan(0, i) : task(0, i - 5));
    expected += weights[77 + h] * std::max(sum, 0.0);
  }
  EXPECT_NEAR(head.predict(plan, task).at(0), expected, 1e-6);
}

TEST(UtilityMlp, SlopesMatchDifferences) {
  Random random(3);
  const Matrix plans = random_rows(3, random);
  const Matrix tasks = random_rows(2, random);
  const std::vector<UtilityMlp::Example> examples{{0, 0, 0.9, 1}, {1, 0, 0.2, 2}, {2, 1, 0.6, 0.5}, {0, 1, 0.1, 1}};
  UtilityMlp head(5, 6, 4);
  std::vector<float> slopes(head.weights().size());
  std::vector<float> unused = slopes;
  head.loss(plans, tasks, examples, slopes);
  for (std::size_t w = 0; w < slopes.size(); ++w) {
    head.weights()[w] += 1e-3;
    const double above = head.loss(plans, tasks, examples, unused);
    head.weights()[w] -= 2e-3;
    EXPECT_NEAR((above - head.loss(plans, tasks, examples, unused)) / 2e-3, slopes[w], 1e-3) << w;
    head.weights()[w] += 1e-3;
  }
}

TEST(Embeddings, MatchSentenceTransformers) {
  const std::vector<std::string> texts{"Cooling water pump; find blockages and wear",
                                       "Kühlwasser 85 °C, 冷却 İSTANBUL"};
  Matrix rows;
  const std::string trouble = refusal([&] { rows = Embeddings(NeuralOptions()).of(texts, {}); });
  if (!trouble.empty()) GTEST_SKIP() << trouble;
  const std::vector<std::vector<double>> expected{{-0.11214, 0.02188, 0.03260, 0.01916, 0.04981, -0.05596},
                                                  {-0.00790, 0.03423, -0.04525, 0.09768, -0.07575, -0.03511}};
  for (std::size_t t = 0; t < texts.size(); ++t) {
    for (std::size_t i = 0; i < expected[t].size(); ++i) EXPECT_NEAR(rows(t, i), expected[t][i], 1e-4);
  }
}

}  // namespace
}  // namespace andon::testing
