// Detectors that combine others. They repeat the method's draws, and nothing else.
#include "methods/fitting.hpp"
#include "methods/reference_neighbours.hpp"

namespace andon::testing {
namespace {

double positive(double z) { return (z + std::sqrt(z * z + 4)) / 2; }

Row standardised(const Row& scores, const Row& healthy) {
  const double centre = mean(healthy);
  const double spread = deviation(healthy);
  return row_of(scores.size(), [&](std::size_t i) { return (scores[i] - centre) / spread; });
}

Row standard_factors(const Rows& rows, const Rows& points, double k, std::ptrdiff_t skip = 0) {
  return standardised(outlier_factors(rows, points, k, skip), outlier_factors(points, points, k, 1));
}

Rows feature_bagging(const Problem& p) {
  Rows found(p.scored.size(), Row(1 + p.cols()));
  for (int bag = 1; bag <= p["estimators"]; ++bag) {
    Random random(0, bag);
    Row used(p.cols());
    for (const std::size_t j : random.sample(p.cols(), p.cols() / 2 + random.below(p.cols() / 2 + 1))) used[j] = 1;
    const auto masked = [&](const Rows& rows) {
      return cells_of(rows, [&](std::size_t i, std::size_t j) { return used[j] * rows[i][j]; });
    };
    const Rows points = masked(p.healthy);
    const Rows rows = masked(p.scored);
    const Row factors = outlier_factors(rows, points, p["k"]);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Row part = evidence(factors[i], blame_beside(rows[i], picked(points, nearest(rows[i], points, p["k"]))));
      for (std::size_t j = 0; j < part.size(); ++j) found[i][j] += part[j] / p["estimators"];
    }
  }
  return found;
}

/// The members of the fullest bin of a histogram of `values`.
std::vector<std::size_t> commonest(const Row& values) {
  const auto [low, high] = std::ranges::minmax(values);
  std::vector<std::vector<std::size_t>> bins(std::min<std::size_t>(10, values.size()));
  for (std::size_t n = 0; n < values.size(); ++n) {
    std::size_t bin = bins.size() - 1;
    while (values[n] < low + (high - low) * bin / bins.size()) --bin;
    bins[bins.size() - 1 - bin].push_back(n);
  }
  return std::ranges::max(bins, {}, &std::vector<std::size_t>::size);
}

Rows lscp(const Problem& p) {
  const auto scores_of = [&](const Rows& rows, std::ptrdiff_t skip) {
    const Rows all = rows_of(static_cast<std::size_t>(p["detectors"]), [&](std::size_t d) {
      return standard_factors(rows, p.healthy, std::floor(p["k"] * (d + 1) / p["detectors"]), skip);
    });
    return rows_of(rows.size(), [&](std::size_t i) { return column(all, i); });
  };
  Rows healthy = scores_of(p.healthy, 1);
  for (Row& scores : healthy) scores.push_back(std::ranges::max(scores));
  const Rows scored = scores_of(p.scored, 0);
  return rows_of(scored.size(), [&](std::size_t i) {
    const Rows local = covariance(picked(healthy, nearest(p.scored[i], p.healthy, p["region"])));
    const auto chosen = commonest(row_of(scored[i].size(), [&](std::size_t d) {
      return local[d].back() / std::sqrt(local[d][d] * local.back().back());
    }));
    return evidence(positive(mean(row_of(chosen.size(), [&](std::size_t n) { return scored[i][chosen[n]]; }))),
                    blame_beside(p.scored[i], picked(p.healthy, nearest(p.scored[i], p.healthy, p["k"]))));
  });
}

/// Members other than the local outlier factors come from the catalogue, where each meets its own reference.
Rows suod(const Problem& p) {
  Random random(0, 1);
  const Rows axes = cells_of(Rows(static_cast<std::size_t>(p["dimensions"]), Row(p.cols())),
                             [&](auto, auto) { return random.normal(); });
  const auto projected = [&](const Rows& rows) {
    if (axes.empty()) return rows;
    return cells_of(Rows(rows.size(), Row(axes.size())), [&](auto i, auto a) { return dot(rows[i], axes[a]); });
  };
  const Rows points = projected(p.healthy);
  const Rows rows = projected(p.scored);
  std::vector<Rows> votes;  // per member and row: a standard score, then blame
  for (const double k : {std::floor(0.75 * p["k"]), p["k"]}) {
    const Row scores = standard_factors(rows, points, k);
    votes.push_back(rows_of(rows.size(), [&](std::size_t i) {
      return evidence(scores[i], blame_beside(p.scored[i], picked(p.healthy, nearest(rows[i], points, p["k"]))));
    }));
  }
  const std::vector<std::pair<std::string, Settings>> members{{"hbos", {{"bins", 10}}},
                                                              {"hbos", {{"bins", 20}}},
                                                              {"copod", {}},
                                                              {"iforest", {{"trees", p["trees"] / 2}}},
                                                              {"iforest", {{"trees", p["trees"]}}},
                                                              {"iforest", {{"trees", 1.5 * p["trees"]}}}};
  for (const auto& [name, settings] : members) {
    const StagePtr stage = method_named(name).fit(p.training, {settings}, {.seed = votes.size() - 1});
    const Matrix found = run(stage, matrix_of(rows.size(), p.cols(), [&](auto i, auto j) { return p.scored[i][j]; }));
    const Row scores = standardised(column_of(found, 0), column_of(run(stage, p.training.rows), 0));
    votes.push_back(rows_of(rows.size(), [&](std::size_t i) {
      return evidence(scores[i], Row(found.row(i).begin() + 1, found.row(i).end()));
    }));
  }
  return rows_of(rows.size(), [&](std::size_t i) {
    Row all = means(cells_of(Rows(votes.size(), votes[0][i]), [&](std::size_t m, std::size_t j) {
      const Row& vote = votes[m][i];
      return j == 0 ? vote[0] : positive(vote[0]) * vote[j] / (1e-12 + sum(vote) - vote[0]);
    }));
    all[0] = positive(all[0]);
    return all;
  });
}

}  // namespace

std::map<std::string, Reference> ensemble_references() {
  return {{"feature_bagging", {feature_bagging, {{"estimators", 2}, {"k", 4}}}},
          {"lscp", {lscp, {{"detectors", 3}, {"k", 12}, {"region", 50}}}},
          {"suod", {suod, {{"k", 8}, {"dimensions", 3}, {"trees", 10}}}}};
}

}  // namespace andon::testing
