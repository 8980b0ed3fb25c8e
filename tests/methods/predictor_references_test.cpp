// Each predictor beside a slow one written from its definition, which shares no code with it.
#include <functional>
#include <numeric>

#include "methods/examples.hpp"

namespace andon::testing {
namespace {

using Vector = std::vector<double>;
using Square = std::vector<Vector>;
using Row = std::span<const float>;
using Rule = std::function<double(Row)>;
using Rows = std::vector<std::size_t>;

constexpr std::size_t kRows = 60;

/// The number, or 1 and -1.
double goal(const Training& data, std::size_t i) {
  return data.classes == 0 ? data.answers[i] : 2 * data.answers[i] - 1;
}

double balance(const Training& data, std::size_t i) {
  return kRows / (2.0 * static_cast<double>(std::ranges::count(data.answers, data.answers[i])));
}

double distance(Row a, Row b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                            [](double x, double y) { return (x - y) * (x - y); });
}

double mean_over(const Rows& rows, const std::function<double(std::size_t)>& value) {
  double sum = 0;
  for (const std::size_t i : rows) sum += value(i);
  return sum / static_cast<double>(rows.size());
}

Rows all_rows() {
  Rows rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Gauss-Jordan. Returns the logarithm of the determinant.
double solve_in_place(Square a, Vector& b) {
  double log_determinant = 0;
  for (std::size_t p = 0; p < a.size(); ++p) {
    log_determinant += std::log(a[p][p]);
    for (std::size_t r = 0; r < a.size(); ++r) {
      const double factor = r == p ? 0 : a[r][p] / a[p][p];
      for (std::size_t c = 0; c < a.size(); ++c) a[r][c] -= factor * a[p][c];
      b[r] -= factor * b[p];
    }
  }
  for (std::size_t p = 0; p < a.size(); ++p) b[p] /= a[p][p];
  return log_determinant;
}

Rule weighted_sum(const Vector& weights) {
  return [=](Row row) { return std::inner_product(row.begin(), row.end(), weights.begin(), weights.back()); };
}

/// Proximal gradient descent on the mean loss, whose `slope` is given, plus l1 |w| + l2 |w|^2 / 2.
Rule descended(const Training& data, const std::function<double(std::size_t, double)>& slope, double l1, double l2) {
  constexpr double kStep = 0.15;
  const std::size_t width = data.rows.cols();
  Vector weights(width + 1);
  for (int step = 0; step < 12000; ++step) {
    const Rule rule = weighted_sum(weights);
    for (std::size_t j = 0; j < width; ++j) weights[j] *= 1 - kStep * l2;
    for (std::size_t i = 0; i < kRows; ++i) {
      const double move = kStep * slope(i, rule(data.rows.row(i))) / kRows;
      for (std::size_t j = 0; j <= width; ++j) weights[j] -= move * (j < width ? data.rows(i, j) : 1);
    }
    for (std::size_t j = 0; j < width; ++j) weights[j] -= std::clamp(weights[j], -kStep * l1, kStep * l1);
  }
  return weighted_sum(weights);
}

Rule slow_least_squares(const Training& data, double l1, double l2) {
  return descended(data, [&](std::size_t i, double out) { return out - goal(data, i); }, l1, l2);
}

Rule slow_logistic(const Training& data, double l1_ratio) {
  const auto slope = [&](std::size_t i, double out) {
    return balance(data, i) * (1 / (1 + std::exp(-out)) - data.answers[i]);
  };
  return descended(data, slope, l1_ratio / kRows, (1 - l1_ratio) / kRows);
}

Rule slow_linear_svm(const Training& data) {
  const auto slope = [&](std::size_t i, double out) {
    return -2 * balance(data, i) * goal(data, i) * std::max(1 - goal(data, i) * out, 0.0);
  };
  return descended(data, slope, 0, 1.0 / kRows);
}

/// Searches the penalties for the highest marginal likelihood.
Rule slow_bayesian_ridge(const Training& data) {
  const auto centred = [&](std::size_t i, std::size_t j) {
    const auto value = [&](std::size_t r) { return j < kInputs ? data.rows(r, j) : goal(data, r); };
    return value(i) - mean_over(all_rows(), value);
  };
  Square moments(kInputs + 1, Vector(kInputs + 1));
  for (std::size_t cell = 0; cell < (kInputs + 1) * (kInputs + 1); ++cell) {
    const auto [j, m] = std::pair(cell / (kInputs + 1), cell % (kInputs + 1));
    moments[j][m] = mean_over(all_rows(), [&, j = j, m = m](std::size_t i) { return centred(i, j) * centred(i, m); });
  }
  std::pair best(-HUGE_VAL, 0.0);
  for (int step = 0; step < 2000; ++step) {
    const double penalty = std::exp(-step / 200.0);
    Square a(moments.begin(), moments.end() - 1);
    for (std::size_t j = 0; j < kInputs; ++j) a[j][j] += penalty;
    Vector weights = moments.back();
    const double spread = solve_in_place(a, weights);
    const double error =
        weights.back() - std::inner_product(weights.begin(), weights.end() - 1, moments.back().begin(), 0.0);
    best = std::max(best, {kInputs * std::log(penalty) - spread - kRows * std::log(error), penalty});
  }
  return slow_least_squares(data, 0, best.second);
}

/// A tree on the slopes and curvatures of a loss. Without a `ridge`, and with curvatures of 1, that is CART.
struct SlowTree {
  const Training& data;
  Vector pulls;
  Vector curvatures = Vector(kRows, 1);
  double ridge = 0;
  double least_leaf = 1;
  Random* random = nullptr;  // breaks ties between columns; without it the first wins
  bool random_cuts = false;

  std::pair<double, double> totals(const Rows& rows) const {
    std::pair sums(0.0, 0.0);
    for (const std::size_t i : rows) sums = {sums.first + pulls[i], sums.second + curvatures[i]};
    return sums;
  }

  double merit(const Rows& rows) const {
    const auto [pull, curvature] = totals(rows);
    return curvature < least_leaf ? -HUGE_VAL : pull * pull / (curvature + ridge);
  }

  std::array<Rows, 2> parted(const Rows& rows, std::size_t column, double cut) const {
    std::array<Rows, 2> sides;
    for (const std::size_t i : rows) sides[data.rows(i, column) < cut ? 0 : 1].push_back(i);
    return sides;
  }

  Rule grow(const Rows& rows, int depth) const {
    std::tuple<double, std::size_t, double> best{merit(rows) + 1e-6, kInputs, 0};
    for (std::size_t j = 0; j < kInputs && depth > 0; ++j) {
      Vector values;
      for (const std::size_t i : rows) values.push_back(data.rows(i, j));
      std::ranges::sort(values);
      const std::size_t only = random_cuts && values.size() > 1 ? 1 + random->below(values.size() - 1) : 0;
      const double handicap = 1e-9 * (random != nullptr ? random->uniform() : static_cast<double>(j));
      for (std::size_t v = 1; v < values.size(); ++v) {
        if (values[v - 1] == values[v] || (only != 0 && v != only)) continue;
        const double cut = (values[v - 1] + values[v]) / 2;
        const auto sides = parted(rows, j, cut);
        best = std::max(best, {merit(sides[0]) + merit(sides[1]) - handicap, j, cut});
      }
    }
    const std::size_t column = std::get<1>(best);
    const double cut = std::get<2>(best);
    if (column == kInputs) return [value = totals(rows).first / (totals(rows).second + ridge)](Row) { return value; };
    const auto sides = parted(rows, column, cut);
    return [=, low = grow(sides[0], depth - 1), high = grow(sides[1], depth - 1)](Row row) {
      return row[column] < cut ? low(row) : high(row);
    };
  }
};

Rule scaled_sum(const std::vector<Rule>& rules, double scale) {
  return [=](Row row) {
    return std::accumulate(rules.begin(), rules.end(), 0.0,
                           [&](double sum, const Rule& rule) { return sum + scale * rule(row); });
  };
}

Rule slow_forest(const Training& data, bool random_cuts) {
  Random random(99);
  const SlowTree tree{
      .data = data, .pulls = {data.answers.begin(), data.answers.end()}, .random = &random, .random_cuts = random_cuts};
  std::vector<Rule> trees;
  for (int t = 0; t < 500; ++t) {
    Rows rows = all_rows();
    for (std::size_t& row : rows) row = random_cuts ? row : random.below(kRows);
    trees.push_back(tree.grow(rows, 64));
  }
  return scaled_sum(trees, 1.0 / 500);
}

Rule slow_boosting(const Training& data) {
  std::vector<Rule> trees;
  for (int round = 0; round < 10; ++round) {
    SlowTree tree{.data = data, .pulls = Vector(kRows), .ridge = 1, .least_leaf = data.classes == 0 ? 3 : 0.25};
    for (std::size_t i = 0; i < kRows; ++i) {
      double out = scaled_sum(trees, 0.1)(data.rows.row(i));
      if (data.classes > 0) out = 1 / (1 + std::exp(-out));
      tree.pulls[i] = data.answers[i] - out;
      tree.curvatures[i] = data.classes > 0 ? out * (1 - out) : 1;
    }
    trees.push_back(tree.grow(all_rows(), 2));
  }
  return scaled_sum(trees, 0.1);
}

/// With gamma = 1, in the units of the predictors' parameter.
struct SlowKernel {
  explicit SlowKernel(const Training& training) : data(training), between(kRows, Vector(kRows)) {
    for (std::size_t cell = 0; cell < kRows * kRows; ++cell) {
      variance += distance(data.rows.row(cell / kRows), data.rows.row(cell % kRows)) / (2 * kRows * kRows);
    }
    for (std::size_t cell = 0; cell < kRows * kRows; ++cell) {
      between[cell / kRows][cell % kRows] = at(cell / kRows, data.rows.row(cell % kRows));
    }
  }

  double at(std::size_t i, Row row) const { return std::exp(-distance(data.rows.row(i), row) / variance); }

  Rule rule(const Vector& weights, double offset) const {
    return [=, *this](Row row) {
      return offset + kRows * mean_over(all_rows(), [&](std::size_t i) { return weights[i] * at(i, row); });
    };
  }

  const Training& data;
  Square between;
  double variance = 0;
};

/// The dual with c = 1, by trading weight between every pair of rows in turn.
Rule slow_svm(const Training& data) {
  const SlowKernel kernel(data);
  const double free = data.classes == 0 ? 0.1 : 0;
  const auto limit = [&](std::size_t i, double side) {
    return data.classes == 0 ? side : (side == goal(data, i) ? side * balance(data, i) : 0);
  };
  Vector weights(kRows);
  const auto miss = [&](std::size_t i) {
    return goal(data, i) - std::inner_product(weights.begin(), weights.end(), kernel.between[i].begin(), 0.0);
  };
  for (std::size_t step = 0; step < 20 * kRows * kRows; ++step) {
    const std::size_t a = step % kRows;
    const std::size_t b = step / kRows % kRows;
    if (a == b) continue;
    double low = std::max(limit(a, -1) - weights[a], weights[b] - limit(b, 1));
    double high = std::min(limit(a, 1) - weights[a], weights[b] - limit(b, -1));
    const double pull = miss(a) - miss(b);
    for (int halving = 0; halving < 40; ++halving) {
      const double t = (low + high) / 2;
      const double kinks = std::copysign(free, weights[a] + t) - std::copysign(free, weights[b] - t);
      (2 * (1 - kernel.between[a][b]) * t - pull + kinks > 0 ? high : low) = t;
    }
    weights[a] += low;
    weights[b] -= low;
  }
  Rows inside = all_rows();
  std::erase_if(inside, [&](std::size_t i) {
    return std::min({std::abs(weights[i]), weights[i] - limit(i, -1), limit(i, 1) - weights[i]}) < 1e-3;
  });
  return kernel.rule(weights,
                     mean_over(inside, [&](std::size_t i) { return miss(i) - std::copysign(free, weights[i]); }));
}

Rule slow_gaussian_process(const Training& data) {
  const SlowKernel kernel(data);
  const double mean = mean_over(all_rows(), [&](std::size_t i) { return goal(data, i); });
  Square covariance = kernel.between;
  Vector weights;
  for (std::size_t i = 0; i < kRows; ++i) {
    covariance[i][i] += 0.1;
    weights.push_back(goal(data, i) - mean);
  }
  solve_in_place(covariance, weights);
  return kernel.rule(weights, mean);
}

Rule slow_neighbours(const Training& data) {
  return [&](Row row) {
    Rows rows = all_rows();
    std::ranges::sort(rows, {}, [&](std::size_t i) { return distance(data.rows.row(i), row); });
    rows.resize(10);
    const double mean = mean_over(rows, [&](std::size_t i) { return data.answers[i]; });
    return data.classes == 0 ? mean : std::log((10 * mean + 0.5) / (10.5 - 10 * mean));
  };
}

Rule slow_naive_bayes(const Training& data) {
  return [&](Row row) {
    double odds = 1;
    for (const double side : {-1, 1}) {
      Rows own = all_rows();
      std::erase_if(own, [&](std::size_t i) { return goal(data, i) != side; });
      odds *= std::pow(own.size(), side);
      for (std::size_t j = 0; j < kInputs; ++j) {
        const double mean = mean_over(own, [&](std::size_t i) { return data.rows(i, j); });
        const double variance =
            0.01 + mean_over(own, [&](std::size_t i) { return std::pow(data.rows(i, j) - mean, 2); });
        odds *= std::pow(std::exp(-std::pow(row[j] - mean, 2) / (2 * variance)) / std::sqrt(variance), side);
      }
    }
    return std::asinh(std::log(odds));
  };
}

/// The committees' members are checked above, so here they are taken as they are.
std::vector<Rule> members(const Training& data) {
  std::vector<Rule> rules;
  for (const char* name : {data.classes > 0 ? "logistic" : "bayesian_ridge", "random_forest", "svm"}) {
    rules.emplace_back([stage = fitted(method_named(name), data)](Row row) {
      return predicted(stage, {row.data(), 1, kInputs, kInputs})(0, 0);
    });
  }
  return rules;
}

Rule slow_stacking(const Training& data) {
  Random random(0);
  const std::vector<std::uint8_t> folds = stratified_folds(data.answers, 3, random);
  Training opinions{.rows = Matrix(kRows, 3), .answers = data.answers, .classes = data.classes};
  for (std::size_t fold = 0; fold < 3; ++fold) {
    Rows others = all_rows();
    std::erase_if(others, [&](std::size_t i) { return folds[i] == fold; });
    const std::vector<Rule> rules = members(select_examples(data, others));
    for (std::size_t cell = 0; cell < 3 * kRows; ++cell) {
      if (folds[cell / 3] == fold)
        opinions.rows.values()[cell] = static_cast<float>(rules[cell % 3](data.rows.row(cell / 3)));
    }
  }
  return [chair = slow_logistic(opinions, 0), rules = members(data)](Row row) {
    std::vector<float> own(3);
    std::ranges::transform(rules, own.begin(), [&](const Rule& rule) { return static_cast<float>(rule(row)); });
    return chair(own);
  };
}

struct Reference {
  std::string_view name;
  Params params;
  std::vector<std::size_t> classes;
  std::function<Rule(const Training&)> fit;
  double tolerance = 0.005;
  bool on_own_rows = false;  // where cuts in different columns can part the rows alike
};

std::vector<Reference> references() {
  using T = const Training&;
  const auto tree = [](T data) {
    return SlowTree{.data = data, .pulls = {data.answers.begin(), data.answers.end()}, .least_leaf = 5}.grow(all_rows(),
                                                                                                             8);
  };
  const Params whole_forest{{{"trees", 1000}, {"columns", 1}}};
  return {{"least_squares", {}, {0, 2}, [](T data) { return slow_least_squares(data, 0, 0); }},
          {"ridge", {{{"alpha", 12}}}, {0, 2}, [](T data) { return slow_least_squares(data, 0, 12.0 / kRows); }},
          {"lasso", {{{"alpha", 0.1}}}, {0, 2}, [](T data) { return slow_least_squares(data, 0.1, 0); }},
          {"elastic_net", {{{"alpha", 0.2}}}, {0, 2}, [](T data) { return slow_least_squares(data, 0.1, 0.1); }},
          {"bayesian_ridge", {}, {0, 2}, slow_bayesian_ridge, 0.001},
          {"logistic", {}, {2}, [](T data) { return slow_logistic(data, 0); }, 0.02},
          {"logistic", {{{"l1_ratio", 0.5}}}, {2}, [](T data) { return slow_logistic(data, 0.5); }},
          {"logistic", {{{"l1_ratio", 1}}}, {2}, [](T data) { return slow_logistic(data, 1); }},
          {"linear_svm", {}, {2}, slow_linear_svm, 0.02},
          {"decision_tree", {}, {0}, tree, 1e-5, true},
          {"random_forest", whole_forest, {0}, [](T data) { return slow_forest(data, false); }, 0.08},
          {"extra_trees", whole_forest, {0}, [](T data) { return slow_forest(data, true); }, 0.08},
          {"boosting", {{{"rounds", 10}, {"max_depth", 2}, {"subsample", 1}}}, {0, 2}, slow_boosting, 1e-4, true},
          {"svm", {{{"c", 1}, {"gamma", 1}}}, {0, 2}, slow_svm},
          {"gaussian_process", {{{"gamma", 1}, {"noise", 0.1}}}, {0, 2}, slow_gaussian_process},
          {"neighbours", {}, {0, 2}, slow_neighbours},
          {"naive_bayes", {}, {2}, slow_naive_bayes},
          {"voting", {}, {0}, [](T data) { return scaled_sum(members(data), 1.0 / 3); }},
          {"stacking", {}, {2}, slow_stacking, 0.02}};
}

TEST(EveryPredictor, MatchesItsReference) {
  const std::vector<Reference> all = references();
  for (const Method& method : predictors()) {  // a network's is in cli/reference_networks.py
    EXPECT_TRUE(method.deep || std::ranges::count(all, method.name, &Reference::name) > 0) << method.name;
  }
  for (const Reference& reference : all) {
    for (const std::size_t classes : reference.classes) {
      const Training data = examples(kRows, classes, 1);
      const Matrix rows = reference.on_own_rows ? data.rows : examples(40, classes, 2).rows;
      const Rule rule = reference.fit(data);
      EXPECT_TRUE(agree(predicted(fitted(method_named(reference.name), data, reference.params), rows),
                        matrix_of(rows.rows(), 1, [&](std::size_t i, auto) { return rule(rows.row(i)); }),
                        reference.tolerance, 1))
          << reference.name << " with classes: " << classes;
    }
  }
}

}  // namespace
}  // namespace andon::testing
