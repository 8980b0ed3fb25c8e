#include <numbers>

#include "methods/reference.hpp"
#include "numeric/random.hpp"

namespace andon::testing {
namespace {

using Form = std::function<double(const Row&)>;

Row nearest_windows(const Problem& p, const Rows& query, double length) {
  Rows candidates;
  for (const Rows& stretch : p.stretches) {
    for (auto last = static_cast<std::size_t>(length) - 1; last < stretch.size(); ++last) {
      Row terms(p.cols());
      for (std::size_t back = 0; back < query.size(); ++back) {
        for (std::size_t j = 0; j < p.cols(); ++j)
          terms[j] += square(query.rbegin()[back][j] - stretch[last - back][j]);
      }
      candidates.push_back(evidence(std::sqrt(sum(terms)), terms));
    }
  }
  std::ranges::sort(candidates);
  candidates.resize(static_cast<std::size_t>(p["k"]));
  return row_of(1 + p.cols(), [&](std::size_t j) { return mean(column(candidates, j)); });
}

Rows neighbours(const Problem& p, double length) {
  return rows_of(p.scored.size(),
                 [&](std::size_t i) { return nearest_windows(p, trailing(p.scored, i, length), length); });
}

Rows window_knn(const Problem& p) {
  const double chosen = std::floor(std::clamp(std::min(64.0 / p.cols(), p.healthy.size() / 30.0), 2.0, 32.0));
  return neighbours(p, p["window"] > 0 ? p["window"] : chosen);
}

Rows ecod(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row surprises = row_of(p.cols(), [&](std::size_t j) {
      const Row values = column(p.healthy, j);
      const double value = p.scored[i][j];
      const auto tail = std::min(std::ranges::count_if(values, [&](double x) { return x <= value; }),
                                 std::ranges::count_if(values, [&](double x) { return x >= value; }));
      return -std::log((tail + 1.0) / (values.size() + 1.0)) + excess(values, value);
    });
    return evidence(sum(surprises), squares(surprises));
  });
}

Rows control_limits(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row distances = row_of(p.cols(), [&](std::size_t j) {
      return std::abs(p.scored[i][j] - sum(column(p.healthy, j)) / p.healthy.size());
    });
    return evidence(std::ranges::max(distances),
                    row_of(p.cols(), [&](std::size_t j) { return std::pow(distances[j], 8); }));
  });
}

double usual_depth(double rows) {
  return rows <= 2 ? rows - 1 : 2 * (std::log(rows - 1) + std::numbers::egamma) - 2 * (rows - 1) / rows;
}

/// Grows only the branch of a random tree that `row` takes.
double isolation_depth(const Row& row, Rows sample, double levels_left, std::size_t width, Random& random) {
  if (sample.size() <= 1 || levels_left == 0) return usual_depth(sample.size());
  Row direction(row.size());
  for (const std::size_t j : random.sample(row.size(), width)) {
    const auto [least, most] = std::ranges::minmax(column(sample, j));
    direction[j] = random.normal() / (most - least);
  }
  const auto [least, most] =
      std::ranges::minmax(row_of(sample.size(), [&](std::size_t n) { return dot(sample[n], direction); }));
  const double cut = least + random.uniform() * (most - least);
  std::erase_if(sample, [&](const Row& other) { return (dot(other, direction) < cut) != (dot(row, direction) < cut); });
  return 1 + isolation_depth(row, std::move(sample), levels_left - 1, width, random);
}

Rows forest(const Problem& p, double width) {
  Random random(99);
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row depths = row_of(200, [&](std::size_t) {
      const auto drawn = random.sample(p.healthy.size(), static_cast<std::size_t>(p["samples"]));
      return isolation_depth(p.scored[i], rows_of(drawn.size(), [&](std::size_t n) { return p.healthy[drawn[n]]; }),
                             std::ceil(std::log2(drawn.size())), static_cast<std::size_t>(width), random);
    });
    const Row outside = row_of(p.cols(), [&](std::size_t j) { return excess(column(p.healthy, j), p.scored[i][j]); });
    return Row{std::pow(2, -mean(depths) / usual_depth(p["samples"])) + p["beyond"] * std::log(1 + sum(outside))};
  });
}

Rows iforest(const Problem& p) { return forest(p, 1); }
Rows extended_iforest(const Problem& p) { return forest(p, p["columns"]); }

/// Per column, how far a quadratic `form` falls when that column alone moves to its best value.
Row contributions(const Form& form, const Row& row) {
  return row_of(row.size(), [&](std::size_t j) {
    const auto moved = [&](double step) {
      return form(row_of(row.size(), [&](std::size_t k) { return row[k] + (k == j ? step : 0); }));
    };
    return moved(0) - moved((moved(-1) - moved(1)) / (2 * (moved(1) + moved(-1) - 2 * moved(0))));
  });
}

Rows quadratic(const Problem& p, const Form& form) {
  const Rows offsets = centred(p.scored, p.healthy);
  return rows_of(offsets.size(),
                 [&](std::size_t i) { return evidence(std::sqrt(form(offsets[i])), contributions(form, offsets[i])); });
}

Form whitened_square(const Rows& covariances) {
  return [=](const Row& row) { return dot(row, solve(covariances, row)); };
}

Rows mahalanobis(const Problem& p) { return quadratic(p, whitened_square(covariance(p.healthy, p["ridge"]))); }

Rows pca(const Problem& p) {
  const Axes axes = principal_axes(p.healthy, p["variance"]);
  const auto loads = [&](const Row& row) {
    return squares(row_of(axes.variances.size(), [&](std::size_t k) { return dot(row, axes.directions[k]); }));
  };
  const Form t_squared = [&](const Row& row) {
    return sum(row_of(axes.variances.size(), [&](std::size_t k) { return loads(row)[k] / axes.variances[k]; }));
  };
  const Form spe = [&](const Row& row) { return dot(row, row) - sum(loads(row)); };
  const Rows healthy = centred(p.healthy, p.healthy);
  const double usual_t_squared = mean(row_of(healthy.size(), [&](std::size_t i) { return t_squared(healthy[i]); }));
  const double usual_spe = mean(row_of(healthy.size(), [&](std::size_t i) { return spe(healthy[i]); }));
  return quadratic(p, [&](const Row& row) { return t_squared(row) / usual_t_squared + spe(row) / usual_spe; });
}

Rows cross_residuals(const Problem& p, const Rows& rows, double least_explained) {
  const Rows covariances = covariance(p.healthy, p["ridge"] + 0.3 * p.cols() / p.healthy.size());
  const Rows offsets = centred(rows, p.healthy);
  return cells_of(offsets, [&](std::size_t i, std::size_t j) {
    const Row weights = regression(covariances, j, [&](std::size_t k) { return k != j; });
    const double explained = dot(weights, covariances[j]);
    if (explained < least_explained * covariances[j][j]) return offsets[i][j];
    return (offsets[i][j] - dot(weights, offsets[i])) / std::sqrt(covariances[j][j] - explained);
  });
}

Rows cross_prediction(const Problem& p) {
  const Rows residuals = cross_residuals(p, p.scored, 0);
  return rows_of(residuals.size(),
                 [&](std::size_t i) { return evidence(std::sqrt(sum(squares(residuals[i]))), squares(residuals[i])); });
}

Rows chart(const Problem& p, double least_spread, const std::function<Rows(const Rows&)>& statistics) {
  const Rows usual = over_stretches(p, [&](const Rows& rows) { return statistics(centred(rows, p.healthy)); });
  const Rows found = statistics(centred(p.scored, p.healthy));
  return rows_of(found.size(), [&](std::size_t i) {
    const Row blame = row_of(p.cols(), [&](std::size_t j) {
      return square(found[i][j]) / std::max(square(least_spread), mean(squares(column(usual, j))));
    });
    return evidence(std::sqrt(std::ranges::max(blame)), blame);
  });
}

Rows ewma(const Problem& p) {
  const double weight = p["weight"];
  return chart(p, std::sqrt(weight / (2 - weight)), [&](const Rows& rows) {
    Row average(p.cols());
    return cells_of(rows, [&](std::size_t i, std::size_t j) {
      return average[j] = weight * rows[i][j] + (1 - weight) * std::clamp(average[j], -p["cap"], p["cap"]);
    });
  });
}

Rows cusum(const Problem& p) {
  return chart(p, 1, [&](const Rows& rows) {
    Row high(p.cols());
    Row low(p.cols());
    return cells_of(rows, [&](std::size_t i, std::size_t j) {
      high[j] = std::max(0.0, std::min(high[j], p["cap"]) + rows[i][j] - p["slack"]);
      low[j] = std::min(0.0, std::max(low[j], -p["cap"]) + rows[i][j] + p["slack"]);
      return std::max(high[j], -low[j]);
    });
  });
}

Rows residual_ewma(const Problem& p) {
  Problem adjusted = p;
  for (Rows* rows : {&adjusted.healthy, &adjusted.scored}) *rows = cross_residuals(p, *rows, p["explained"]);
  for (Rows& stretch : adjusted.stretches) stretch = cross_residuals(p, stretch, p["explained"]);
  return ewma(adjusted);
}

Rows joined_windows(const Rows& rows, std::size_t length) {
  const std::size_t cols = rows[0].size();
  return cells_of(Rows(rows.size() + 1 - length, Row(length * cols)),
                  [&](std::size_t i, std::size_t k) { return rows[i + k / cols][k % cols]; });
}

Rows var(const Problem& p) {
  const std::size_t cols = p.cols();
  const auto lags =
      p["lags"] > 0 ? static_cast<std::size_t>(p["lags"]) : std::min<std::size_t>(8, p.healthy.size() / (10 * cols));
  const std::size_t past = lags * cols;
  const Rows healthy = over_stretches(p, [&](const Rows& rows) { return joined_windows(rows, lags + 1); });
  const Rows covariances = covariance(healthy, 0.01 + 0.1 * past / healthy.size());
  const Rows weights = rows_of(
      cols, [&](std::size_t j) { return regression(covariances, past + j, [&](std::size_t k) { return k < past; }); });
  const auto residuals = [&](const Rows& windows) {
    const Rows offsets = centred(windows, healthy);
    return cells_of(Rows(offsets.size(), Row(cols)),
                    [&](std::size_t i, std::size_t j) { return offsets[i][past + j] - dot(weights[j], offsets[i]); });
  };
  return residual_evidence(p, lags, residuals(healthy), residuals(joined_windows(p.scored, lags + 1)), healthy);
}

Rows peer_residual(const Problem& p) {
  const auto lags = static_cast<std::size_t>(p["lags"]);
  const std::size_t past = lags * p.cols();
  const Rows healthy = over_stretches(p, [&](const Rows& rows) { return joined_windows(rows, lags + 1); });
  const Rows covariances = covariance(healthy, p["ridge"]);
  const Rows weights = rows_of(p.cols(), [&](std::size_t j) {
    return regression(covariances, past + j, [&](std::size_t k) { return k != past + j; });
  });
  Rows padded(lags, p.scored[0]);
  padded.insert(padded.end(), p.scored.begin(), p.scored.end());
  const Rows offsets = centred(joined_windows(padded, lags + 1), healthy);
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row sizes = row_of(p.cols(), [&](std::size_t j) {
      const double variance = covariances[past + j][past + j] - dot(weights[j], covariances[past + j]);
      return square(offsets[i][past + j] - dot(weights[j], offsets[i])) / variance;
    });
    return evidence(std::sqrt(sum(sizes)), sizes);
  });
}

/// One moving statistic of one sensor, as moving_hbos keeps it.
struct MovingStatistic {
  double span;
  double power;  // of a size, which counts by its logarithm; 0 for a level
  double usual = 0;
  Row healthy;  // scaled

  double floor() const { return std::pow(0.05, power) * usual; }
  double scaled(double value) const { return power == 0 ? value : std::log(value + floor()) / power; }
  std::pair<double, double> range() const {
    const double low = std::min(std::ranges::min(healthy), scaled(usual));
    const double high = std::max(std::ranges::max(healthy), scaled(usual));
    const double widening = std::max(0.0, 0.1 - (high - low)) / 2;
    return {low - widening, high + widening};
  }
  double carried(double value, double cap) const {
    const auto [low, high] = range();
    const double most = high + cap * (high - low);
    return power == 0 ? std::clamp(value, low - cap * (high - low), most)
                      : std::min(value, std::exp(power * most) - floor());
  }
  double rarity(double value, double bins, double slope) const {
    const auto [low, high] = range();
    const auto knots = static_cast<std::size_t>(bins) + 3;
    const auto tent = [&, low = low, high = high](double at, double knot) {
      return std::max(0.0, 1 - std::abs(std::clamp(1 + bins * (at - low) / (high - low), 0.0, bins + 2) - knot));
    };
    const Row shares = row_of(knots, [&](double k) {
      return mean(row_of(healthy.size(), [&](std::size_t i) {
        return (tent(healthy[i], k - 1) + 2 * tent(healthy[i], k) + tent(healthy[i], k + 1)) / 4;
      }));
    });
    const double within = sum(row_of(knots, [&](std::size_t k) {
      const double as_rare = sum(row_of(knots, [&](std::size_t n) { return shares[n] <= shares[k] ? shares[n] : 0; }));
      return -tent(scaled(value), k) * std::log10(std::max(as_rare, 1e-3));
    }));
    const double beyond = std::max({scaled(value) - high, power == 0 ? low - value : 0, 0.0});
    return within + std::log1p(6 * beyond / (high - low)) + slope * 6 * beyond / (high - low);
  }
};

Row moving_rarities(const Problem& p, std::size_t j) {
  Problem regressed = p;
  regressed.settings["ridge"] = 0.01;
  const double level = mean(column(p.healthy, j));
  std::vector<MovingStatistic> kept{{p["quick"], 1},        {p["slow"], 1},        {p["slow"], 2},
                                    {p["quick"], 0, level}, {p["slow"], 0, level}, {2 * p["quick"], 0}};
  const auto settled = [&](double rows) { return 1 - std::pow((p["slow"] - 1) / (p["slow"] + 1), rows); };
  // Gives each row's six inputs, and then its six averages.
  const auto follow = [&](const Rows& rows, bool is_capped) {
    const Row residuals = column(cross_residuals(regressed, rows, 0), j);
    Row averages = row_of(6, [&](std::size_t s) { return kept[s].usual; });
    return rows_of(rows.size(), [&](std::size_t i) {
      const double step = i == 0 ? 0 : std::abs(rows[i][j] - rows[i - 1][j]);
      const double centre = i == 0 ? rows[i][j] : level + (averages[4] - level) / settled(i);
      Row both{step, step, square(rows[i][j] - centre), rows[i][j], rows[i][j], residuals[i]};
      for (std::size_t s = 0; s < 6; ++s) {
        both.push_back(((kept[s].span - 1) * averages[s] + 2 * both[s]) / (kept[s].span + 1));
        averages[s] = is_capped ? kept[s].carried(both.back(), p["cap"]) : both.back();
      }
      return both;
    });
  };
  const auto history = [&] { return over_stretches(p, [&](const Rows& rows) { return follow(rows, false); }); };
  const Rows inputs = history();
  for (std::size_t s = 0; s < 3; ++s) kept[s].usual = mean(column(inputs, s));
  const Rows healthy = history();
  for (std::size_t s = 0; s < 6; ++s)
    kept[s].healthy = row_of(healthy.size(), [&](std::size_t i) { return kept[s].scaled(healthy[i][6 + s]); });
  const Rows scored = follow(p.scored, true);
  return row_of(scored.size(), [&](std::size_t i) {
    return sum(row_of(6, [&](std::size_t s) {
      const double trust = s == 3 || s == 4 ? square(settled(i + 1)) : 1;
      return square(trust * kept[s].rarity(scored[i][6 + s], p["bins"], s == 5 ? 0 : p["beyond"]));
    }));
  });
}

Rows moving_hbos(const Problem& p) {
  const Rows by_sensor = rows_of(p.cols(), [&](std::size_t j) { return moving_rarities(p, j); });
  return rows_of(p.scored.size(),
                 [&](std::size_t i) { return evidence(std::sqrt(sum(column(by_sensor, i))), column(by_sensor, i)); });
}

}  // namespace

Rows residual_evidence(const Problem& p, std::size_t lags, const Rows& healthy_errors, const Rows& errors,
                       const Rows& levels) {
  const std::size_t cols = p.cols();
  const Rows noise = covariance(healthy_errors);
  const double least = 0.02 + percentile(row_of(cols, [&](std::size_t j) { return std::sqrt(noise[j][j]); }), 50);
  const Form form = whitened_square(cells_of(noise, [&](std::size_t j, std::size_t k) {
    return j == k ? std::max(noise[j][j], square(least)) : 0.9 * noise[j][k];
  }));

  const double weight = p["persistence"] * (2 - 0.1) / 0.1;
  Row average(cols);
  return rows_of(p.scored.size(), [&](std::size_t i) {
    if (i < lags) {
      const Row sizes = row_of(cols, [&](std::size_t j) {
        return square(p.scored[i][j]) / std::max(1.0, mean(squares(column(levels, j))));
      });
      return evidence(std::sqrt(sum(sizes)), sizes);
    }
    const Row& error = errors[i - lags];
    const double carried = std::min(1.0, std::sqrt((16 + 0.1 * cols) / form(average)));
    average = row_of(cols, [&](std::size_t j) { return 0.9 * carried * average[j] + 0.1 * error[j]; });
    const Row latest = contributions(form, error);
    const Row lasting = contributions(form, average);
    return evidence(std::sqrt(form(error) + weight * form(average)),
                    row_of(cols, [&](std::size_t j) { return latest[j] + weight * lasting[j]; }));
  });
}

std::map<std::string, Reference> detector_references() {
  return {{"knn", {[](const Problem& p) { return neighbours(p, 1); }, {{"k", 20}}}},
          {"iforest", {iforest, {{"samples", 20}, {"trees", 1000}, {"beyond", 0}}, 0.06}},
          {"extended_iforest", {extended_iforest, {{"samples", 20}, {"trees", 1000}, {"columns", 6}}, 0.06}},
          {"ecod", {ecod}},
          {"control_limits", {control_limits}},
          {"pca", {pca, {{"variance", 0.6}}}},
          {"mahalanobis", {mahalanobis, {{"ridge", 1}}}},
          {"cross_prediction", {cross_prediction, {{"ridge", 1}}}},
          {"var", {var, {{"lags", 1}, {"persistence", 2}}}},
          {"peer_residual", {peer_residual, {{"lags", 1}, {"ridge", 0.5}}}},
          {"moving_hbos", {moving_hbos, {{"quick", 2}, {"slow", 10}, {"bins", 6}, {"cap", 0.1}, {"beyond", 0}}}},
          {"ewma", {ewma, {{"weight", 0.6}, {"cap", 1}}}},
          {"residual_ewma", {residual_ewma, {{"weight", 0.05}, {"ridge", 0.1}, {"explained", 0.3}}}},
          {"cusum", {cusum, {{"slack", 1.5}, {"cap", 3}}}},
          {"window_knn", {window_knn, {{"window", 3}, {"k", 1}}}}};
}

}  // namespace andon::testing
