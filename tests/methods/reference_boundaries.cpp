// Detectors that fit a shape to the healthy rows. Random ones repeat the method's draws, and nothing else.
#include <utility>

#include "methods/reference_neighbours.hpp"

namespace andon::testing {
namespace {

/// The nearest point to `values` with entries from 0 to 1 that sum to `total`.
Row feasible(const Row& values, double total) {
  Row clamped = values;
  double low = std::ranges::min(values) - 1;
  double high = std::ranges::max(values);
  while (high - low > 1e-11) {
    const double shift = (low + high) / 2;
    for (std::size_t i = 0; i < values.size(); ++i) clamped[i] = std::clamp(values[i] - shift, 0.0, 1.0);
    (sum(clamped) > total ? low : high) = shift;
  }
  return clamped;
}

/// By accelerated projected gradients.
Rows ocsvm(const Problem& p) {
  const double gamma = p["gamma"] > 0 ? p["gamma"] : 1.0 / p.cols();
  const std::size_t count = p.healthy.size();
  const auto kernel_row = [&](const Row& row) {
    return row_of(count, [&](std::size_t n) { return std::exp(-gamma * square(distance(row, p.healthy[n]))); });
  };
  const Rows kernel = rows_of(count, [&](std::size_t i) { return kernel_row(p.healthy[i]); });
  const double steepest = std::ranges::max(row_of(count, [&](std::size_t i) { return sum(kernel[i]); }));
  Row weights(count, p["nu"]);
  Row ahead = weights;
  for (int step = 0; step < 2000; ++step) {
    const Row next = feasible(row_of(count, [&](std::size_t i) { return ahead[i] - dot(kernel[i], ahead) / steepest; }),
                              p["nu"] * count);
    ahead = row_of(count, [&](std::size_t i) { return next[i] + step / (step + 3.0) * (next[i] - weights[i]); });
    weights = next;
  }
  return rows_of(p.scored.size(), [&](std::size_t i) {
    return Row{std::sqrt(-std::log(dot(kernel_row(p.scored[i]), weights) / sum(weights)))};
  });
}

Rows abod(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Rows neighbours = picked(p.healthy, nearest(p.scored[i], p.healthy, p["k"]));
    Rows arms = centred(neighbours, {p.scored[i]});
    std::erase(arms, Row(p.cols()));
    Row factors;
    for (std::size_t a = 0; a < arms.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        factors.push_back(dot(arms[a], arms[b]) / dot(arms[a], arms[a]) / dot(arms[b], arms[b]));
      }
    }
    return evidence(1 / std::sqrt(deviation(factors)), blame_beside(p.scored[i], neighbours));
  });
}

struct Normal {
  Row centre;
  Rows precision;
  double log_determinant = 0;  // of the covariance over the ridge

  Normal(const Rows& rows, const Row& weights, double ridge)
      : centre(row_of(rows[0].size(), [&](std::size_t j) { return dot(column(rows, j), weights) / sum(weights); })) {
    const Rows offsets = centred(rows, {centre});
    const Rows spread = cells_of(Rows(centre.size(), centre), [&](std::size_t j, std::size_t k) {
      const Row products = row_of(rows.size(), [&](std::size_t i) { return offsets[i][j] * offsets[i][k]; });
      return dot(products, weights) / sum(weights) + (j == k ? ridge : 0);
    });
    for (std::size_t j = 0; j < centre.size(); ++j) {
      precision.push_back(solve(spread, row_of(centre.size(), [&](std::size_t k) { return j == k; })));
      const Row from_earlier = regression(spread, j, [&](std::size_t k) { return k < j; });
      log_determinant += std::log((spread[j][j] - dot(from_earlier, spread[j])) / ridge);
    }
  }
  Normal(const Rows& rows, double ridge) : Normal(rows, Row(rows.size(), 1), ridge) {}

  Row squared_distances(const Rows& rows) const {
    const Rows offsets = centred(rows, {centre});
    return row_of(rows.size(), [&](std::size_t i) {
      return dot(offsets[i], row_of(centre.size(), [&](std::size_t j) { return dot(precision[j], offsets[i]); }));
    });
  }

  Row blame(const Row& row) const {
    const Row offset = centred({row}, {centre})[0];
    return row_of(row.size(), [&](std::size_t j) { return square(dot(precision[j], offset)) / precision[j][j]; });
  }
};

struct Mode {
  Normal normal;
  double weight;
};

/// Per row and mode.
Rows densities(const std::vector<Mode>& modes, const Rows& rows) {
  const Rows all = rows_of(modes.size(), [&](std::size_t c) { return modes[c].normal.squared_distances(rows); });
  return cells_of(Rows(rows.size(), Row(modes.size())), [&](std::size_t i, std::size_t c) {
    return std::log(modes[c].weight) - (all[c][i] + modes[c].normal.log_determinant) / 2;
  });
}

double log_of_sum(const Row& logarithms) {
  const double peak = std::ranges::max(logarithms);
  return peak + std::log(sum(row_of(logarithms.size(), [&](std::size_t c) { return std::exp(logarithms[c] - peak); })));
}

Rows gmm(const Problem& p) {
  std::vector<Mode> modes;
  for (const Rows& members : clusters_of(p.healthy, p["components"])) {
    modes.push_back({Normal(members, p["ridge"]), 1.0 * members.size() / p.healthy.size()});
  }
  for (double before = INFINITY, now = 0; std::abs(now - before) >= 1e-3;) {
    const Rows parts = densities(modes, p.healthy);
    const Row totals = row_of(parts.size(), [&](std::size_t i) { return log_of_sum(parts[i]); });
    for (std::size_t c = 0; c < modes.size(); ++c) {
      const Row shares = row_of(parts.size(), [&](std::size_t i) { return std::exp(parts[i][c] - totals[i]); });
      modes[c] = {Normal(p.healthy, shares, p["ridge"]), mean(shares)};
    }
    before = std::exchange(now, mean(totals));
  }
  const Rows parts = densities(modes, p.scored);
  return rows_of(parts.size(), [&](std::size_t i) {
    const Mode& likeliest = modes[std::ranges::max_element(parts[i]) - parts[i].begin()];
    return evidence(std::sqrt(-2 * log_of_sum(parts[i])), likeliest.normal.blame(p.scored[i]));
  });
}

/// The closed form for even degrees of freedom.
double chi_squared(std::size_t degrees, double value) {
  const Row terms = row_of(degrees / 2, [&](std::size_t n) { return std::pow(value / 2, n) / std::tgamma(n + 1); });
  return 1 - std::exp(-value / 2) * sum(terms);
}

double chi_squared_at(std::size_t degrees, double share) {
  double value = 0;
  for (int power = 6; power > -30; --power) {
    if (chi_squared(degrees, value + std::ldexp(1, power)) < share) value += std::ldexp(1, power);
  }
  return value;
}

/// For a history so short that every stage of the search sees all of it.
Rows mcd(const Problem& p) {
  const std::size_t count = p.healthy.size();
  const double held = std::max(std::ceil((count + p.cols() + 1) / 2.0), std::floor(p["support"] * count));
  const auto step = [&](const Normal& normal) {
    return Normal(picked(p.healthy, least(normal.squared_distances(p.healthy), held)), p["ridge"]);
  };
  const auto settle = [&](Normal& normal) {
    for (double before = INFINITY; before - normal.log_determinant >= 1e-4;) {
      before = std::exchange(normal, step(normal)).log_determinant;
    }
  };
  std::vector<Normal> found;
  for (int start = 1; start <= p["starts"]; ++start) {
    auto drawn = Random(0, start).sample(count, count);
    drawn.resize(p.cols() + 1);
    found.push_back(step(step(Normal(picked(p.healthy, drawn), p["ridge"]))));
  }
  std::ranges::sort(found, {}, &Normal::log_determinant);
  if (found.size() > 10) found.erase(found.begin() + 10, found.end());
  std::ranges::for_each(found, settle);

  const auto widening = [&](double share) {
    return share / chi_squared(p.cols() + 2, chi_squared_at(p.cols(), share));
  };
  const Row raw = std::ranges::min(found, {}, &Normal::log_determinant).squared_distances(p.healthy);
  const double limit = widening(held / count) * chi_squared_at(p.cols(), 0.975);
  const Normal final(p.healthy, row_of(count, [&](std::size_t i) { return raw[i] <= limit; }), p["ridge"]);
  const Row scored = final.squared_distances(p.scored);
  return rows_of(scored.size(), [&](std::size_t i) {
    return evidence(std::sqrt(scored[i] / widening(0.975)), final.blame(p.scored[i]));
  });
}

}  // namespace

std::map<std::string, Reference> boundary_references() {
  return {{"ocsvm", {ocsvm, {{"nu", 0.1}, {"gamma", 0.5}}, 1e-3}},
          {"abod", {abod, {{"k", 12}}}},
          {"gmm", {gmm, {{"components", 2}, {"ridge", 0.2}}}},
          {"mcd", {mcd, {{"support", 0.8}, {"ridge", 0.1}, {"starts", 3}}}}};
}

}  // namespace andon::testing
