#include <rapidcheck.h>

#include "methods/fitting.hpp"
#include "methods/graph/structure.hpp"
#include "methods/graph/surroundings.hpp"
#include "methods/reference.hpp"

namespace andon::testing {
namespace {

Rows graph_evidence(const Problem& p) {
  const GraphColumns counts = p.training.graph;
  std::vector<std::size_t> groups(counts.links, 0);
  groups.resize(counts.links + counts.contrasts, 1);
  for (std::size_t k = 0; k < counts.surpluses; ++k) groups.push_back(3 + k);
  groups.resize(p.cols(), 2);
  const Rows offsets = centred(p.healthy, p.healthy);
  const auto sums_of = [&](const Rows& rows) {
    Rows sums(rows.size(), Row(3 + counts.surpluses));
    for (std::size_t j = 0; j < p.cols(); ++j) {
      const Row healthy = column(p.healthy, j);
      const bool skewed_down = dot(squares(column(offsets, j)), column(offsets, j)) < 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto surprise = [&](auto in_tail) {
          return -std::log((std::ranges::count_if(healthy, in_tail) + 1.0) / (healthy.size() + 1));
        };
        const double low = surprise([&](double x) { return x <= rows[i][j]; });
        const double high = surprise([&](double x) { return x >= rows[i][j]; });
        const double beyond = excess(healthy, rows[i][j]);
        const double ecod = std::max(low, high) + beyond;
        const double copod = std::max(skewed_down ? low : high, (low + high) / 2) + beyond;
        const double size = std::max(0.0, rows[i][j] - std::ranges::min(healthy));
        sums[i][groups[j]] += Row{ecod, high > low ? ecod : high, (ecod + copod) / 2, size, size}[groups[j]];
      }
    }
    return sums;
  };
  const Rows healthy = sums_of(p.healthy);
  const Rows scored = sums_of(p.scored);
  return rows_of(scored.size(), [&](std::size_t i) {
    return Row{std::sqrt(sum(row_of(3 + counts.surpluses, [&](std::size_t group) {
      const double centre = mean(column(healthy, group));
      const double spread = std::max(0.1, deviation(column(healthy, group)));
      return square(std::max(0.0, scored[i][group] - centre) / spread) + 0.01 * scored[i][group] / (centre + spread);
    })))};
  });
}

TEST(GraphEvidence, MatchesItsReferenceWithEverySortOfColumnAndAfterLoading) {
  const Method& method = method_named("graph_evidence");
  Training training = plant(method, 300, 1);
  training.graph = {2, 1, 2};
  const Matrix rows = matrix_of(40, kSensors, [](auto i, auto j) { return 4 * std::sin(1.0 + i * (j + 1)); });
  const auto doubles = [](const Matrix& matrix) {
    return rows_of(matrix.rows(), [&](std::size_t i) { return Row(matrix.row(i).begin(), matrix.row(i).end()); });
  };
  const Rows expected = graph_evidence({training, doubles(training.rows), {}, doubles(rows)});
  Writer saved;
  fitted(method, training)->save(saved);
  const Matrix found = run(method.load(Reader(saved.serialise()), {}, kSensors), rows);
  for (std::size_t i = 0; i < rows.rows(); ++i) EXPECT_NEAR(found(i, 0), expected[i][0], 1e-4 * expected[i][0]);
}

constexpr std::size_t kNodes = 14;
using Pairs = std::vector<std::pair<std::uint8_t, std::uint8_t>>;

/// The same small graph twice: sparse, and as matrices of ones and zeros.
struct SmallGraph {
  Graph sparse;
  Rows arrows = Rows(kNodes, Row(kNodes));
  Rows linked = arrows;

  explicit SmallGraph(const Pairs& pairs) {
    std::vector<Edge> edges;
    for (const auto& [first, second] : pairs) {
      const auto [a, b] = std::pair<std::uint32_t, std::uint32_t>(first % kNodes, second % kNodes);
      if (a == b) continue;
      edges.push_back({a, b});
      arrows[a][b] = linked[a][b] = linked[b][a] = 1;
    }
    sparse = link_nodes(edges, std::vector<std::string>(kNodes), false, LinkStyle{.directed = true}, {});
  }
};

Rows times(const Rows& a, const Rows& b) {
  return cells_of(a, [&](std::size_t i, std::size_t j) { return dot(a[i], column(b, j)); });
}

bool near(const Row& found, const Row& expected, double tolerance = 1e-6) {
  return std::ranges::equal(found, expected, [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

TEST(GraphStructure, TrianglesAreHalfTheClosedWalksOfThreeSteps) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs) {
    const SmallGraph graph(pairs);
    const Rows walks = times(times(graph.linked, graph.linked), graph.linked);
    return methods::triangles(graph.sparse, {}) == row_of(kNodes, [&](std::size_t i) { return walks[i][i] / 2; });
  }));
}

TEST(GraphStructure, SurplusTrianglesLieBeyondALeastSquaresPowerLaw) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs, std::uint8_t clique) {
    Pairs all = pairs;
    for (std::uint8_t a = 0; a < clique % 8; ++a) {
      for (std::uint8_t b = 0; b < a; ++b) all.emplace_back(a, b);
    }
    for (std::uint8_t a = 0; a < kNodes; ++a) all.emplace_back(a, a + 1);
    const SmallGraph graph(all);
    const Row counts = methods::triangles(graph.sparse, {});
    const Rows logs =
        rows_of(kNodes, [&](std::size_t i) { return Row{std::log(sum(graph.linked[i])), std::log(1 + counts[i])}; });
    const Rows spread = covariance(logs, 1e-12);
    const Rows offsets = centred(logs, logs);
    const Row found = methods::triangle_surpluses(graph.sparse, counts);
    for (std::size_t i = 0; i < kNodes; ++i) {
      const double usual =
          std::max(0.0, std::expm1(mean(column(logs, 1)) + spread[0][1] / spread[0][0] * offsets[i][0]));
      const double deviations = std::max(0.0, (counts[i] - usual) / std::sqrt(1 + usual + usual * usual / 16) - 1);
      RC_ASSERT(found[i] == std::floor(deviations - 1e-4) || found[i] == std::floor(deviations + 1e-4));
      RC_ASSERT(found[i] >= 0);
    }
  }));
}

TEST(GraphStructure, ConvolutionMultipliesByTheNormalisedAdjacencyMatrixOnceAndTwice) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs, const std::vector<std::uint8_t>& wanted) {
    const SmallGraph graph(pairs);
    const Rows means = cells_of(graph.linked, [&](std::size_t i, std::size_t j) {
      return (i == j ? 1 : graph.linked[i][j]) / (1 + sum(graph.linked[i]));
    });
    const auto signal = [](std::size_t i, std::size_t j) { return std::sin(1.0 + i * (j + 1)); };
    const Rows once = times(means, cells_of(means, signal));
    const Rows twice = times(means, once);
    std::vector<std::uint64_t> row_numbers(wanted.size());
    std::ranges::transform(wanted, row_numbers.begin(), [](std::uint8_t node) { return 1 + node % kNodes; });
    const Matrix found = Surroundings(graph.sparse, matrix_of(kNodes, kNodes, signal)).convolved(row_numbers, {});
    const Matrix expected = matrix_of(wanted.size(), 2 * kNodes, [&](std::size_t i, std::size_t j) {
      return (j < kNodes ? once : twice)[wanted[i] % kNodes][j % kNodes];
    });
    return static_cast<bool>(agree(found, expected, 1e-6, 1));
  }));
}

TEST(GraphStructure, CoreNumbersAreWhatPeelingLeaves) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs) {
    const SmallGraph graph(pairs);
    Row cores(kNodes);
    Row left(kNodes, 1);
    for (std::size_t k = 1; k < kNodes; ++k) {
      for (std::size_t pass = 0; pass < kNodes; ++pass) {
        left = row_of(kNodes, [&](std::size_t i) { return left[i] > 0 && dot(graph.linked[i], left) >= k; });
      }
      for (std::size_t i = 0; i < kNodes; ++i) cores[i] += left[i];
    }
    return methods::core_numbers(graph.sparse) == cores;
  }));
}

TEST(GraphStructure, PageRanksSolveTheirLinearSystem) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs) {
    const SmallGraph graph(pairs);
    const Rows system = cells_of(graph.arrows, [&](std::size_t to, std::size_t from) {
      const double exits = sum(graph.arrows[from]);
      return (to == from ? 1 : 0) - 0.85 * (exits > 0 ? graph.arrows[from][to] / exits : 1.0 / kNodes);
    });
    return near(methods::page_ranks(graph.sparse, {}), solve(system, Row(kNodes, 0.15)), 1e-4);
  }));
}

TEST(GraphStructure, CentralitiesFromEverySourceAreExact) {
  EXPECT_TRUE(rc::check([](const Pairs& pairs) {
    const SmallGraph graph(pairs);
    // The first power of the matrix to join two nodes gives their distance, and its entry their shortest paths.
    Rows steps(kNodes, Row(kNodes, INFINITY));
    Rows paths = cells_of(steps, [](auto i, auto j) { return i == j; });
    Rows walks = paths;
    for (std::size_t length = 0; length < kNodes; ++length, walks = times(walks, graph.linked)) {
      paths = cells_of(paths, [&](auto i, auto j) { return paths[i][j] > 0 ? paths[i][j] : walks[i][j]; });
      steps = cells_of(
          steps, [&](auto i, auto j) { return std::min<double>(steps[i][j], walks[i][j] > 0 ? length : kNodes * 9); });
    }
    const Row betweenness = row_of(kNodes, [&](std::size_t v) {
      const Rows shares = cells_of(paths, [&](std::size_t s, std::size_t t) {
        const bool through = s != v && t != v && paths[s][t] > 0 && steps[s][v] + steps[v][t] == steps[s][t];
        return through ? paths[s][v] * paths[v][t] / paths[s][t] : 0;
      });
      return sum(row_of(kNodes, [&](std::size_t s) { return sum(shares[s]); })) / ((kNodes - 1) * (kNodes - 2));
    });
    const Row closeness = row_of(kNodes, [&](std::size_t v) {
      const Row reached = row_of(kNodes, [&](std::size_t t) { return t != v && paths[v][t] > 0; });
      return sum(reached) > 0 ? square(sum(reached)) / dot(reached, steps[v]) / (kNodes - 1) : 0;
    });
    std::vector<std::uint32_t> sources(kNodes);
    std::iota(sources.begin(), sources.end(), 0);
    const methods::Centralities found = methods::centralities(graph.sparse, sources, {});
    return near(found.betweenness, betweenness) && near(found.closeness, closeness);
  }));
}

}  // namespace

std::map<std::string, Reference> graph_references() { return {{"graph_evidence", {graph_evidence}}}; }

}  // namespace andon::testing
