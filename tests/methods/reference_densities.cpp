// Detectors that estimate how crowded a row's surroundings are. Random ones repeat the method's draws, and nothing
// else.
#include "methods/reference_neighbours.hpp"

namespace andon::testing {
namespace {

Rows lof(const Problem& p) {
  const Row factors = outlier_factors(p.scored, p.healthy, p["k"]);
  return rows_of(p.scored.size(), [&](std::size_t i) {
    return evidence(factors[i], blame_beside(p.scored[i], picked(p.healthy, nearest(p.scored[i], p.healthy, p["k"]))));
  });
}

Rows cblof(const Problem& p) {
  std::vector<Rows> members = clusters_of(p.healthy, p["clusters"]);
  std::ranges::stable_sort(members, std::greater{}, &Rows::size);

  std::vector<std::size_t> both;
  std::vector<std::size_t> most_rows;
  std::vector<std::size_t> steep_fall;
  for (std::size_t large = 1, rows = 0; large < members.size(); ++large) {
    rows += members[large - 1].size();
    if (rows >= p["alpha"] * p.healthy.size()) most_rows.push_back(large);
    if (members[large - 1].size() >= p["beta"] * members[large].size()) steep_fall.push_back(large);
  }
  std::ranges::set_intersection(most_rows, steep_fall, std::back_inserter(both));
  for (const auto& fallback : {most_rows, steep_fall, {members.size()}})
    both.insert(both.end(), fallback.begin(), fallback.end());
  const Rows centres = rows_of(both.front(), [&](std::size_t c) { return means(members[c]); });
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row& centre = centres[nearest(p.scored[i], centres, 1)[0]];
    return evidence(distance(p.scored[i], centre), differences(p.scored[i], centre));
  });
}

double isolation(const Row& row, const Rows& centres) {
  const auto neighbour = [&](std::size_t c) { return nearest(centres[c], centres, 1, 1)[0]; };
  const auto radius = [&](std::size_t c) { return distance(centres[c], centres[neighbour(c)]); };
  Rows covering;
  for (std::size_t c = 0; c < centres.size(); ++c) {
    if (distance(row, centres[c]) <= 1.00005 * radius(c))
      covering.push_back({radius(c), 1 - square(radius(neighbour(c)) / radius(c))});
  }
  return covering.empty() ? 1 : std::ranges::min(covering)[1];
}

Rows inne(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row isolations = row_of(static_cast<std::size_t>(p["estimators"]), [&](std::size_t set) {
      const auto drawn = Random(0, set).sample(p.healthy.size(), static_cast<std::size_t>(p["samples"]));
      return isolation(p.scored[i], rows_of(drawn.size(), [&](std::size_t n) { return p.healthy[drawn[n]]; }));
    });
    const Row outside = row_of(p.cols(), [&](std::size_t j) { return excess(column(p.healthy, j), p.scored[i][j]); });
    return Row{mean(isolations) + 0.1 * std::log(1 + sum(outside))};
  });
}

Rows by_columns(const Problem& p, const std::function<double(const Row& healthy, double value)>& term) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Row terms = row_of(p.cols(), [&](std::size_t j) { return term(column(p.healthy, j), p.scored[i][j]); });
    return evidence(sum(terms), squares(terms));
  });
}

Rows copod(const Problem& p) {
  return by_columns(p, [](const Row& healthy, double value) {
    const auto surprise = [&](auto in_tail) {
      return -std::log((std::ranges::count_if(healthy, in_tail) + 1.0) / (healthy.size() + 1.0));
    };
    const double low = surprise([&](double x) { return x <= value; });
    const double high = surprise([&](double x) { return x >= value; });
    const double centre = mean(healthy);
    const double skew = sum(row_of(healthy.size(), [&](std::size_t n) { return std::pow(healthy[n] - centre, 3); }));
    return std::max((low + high) / 2, skew < 0 ? low : high) + excess(healthy, value);
  });
}

Rows hbos(const Problem& p) {
  return by_columns(p, [&](const Row& healthy, double value) {
    const double least = std::ranges::min(healthy);
    const double width = (std::ranges::max(healthy) - least) / p["bins"];
    const auto bin = [&](double x) {
      return static_cast<std::size_t>(std::clamp((x - least) / width, 0.0, p["bins"] - 1));
    };
    const Row heights = row_of(static_cast<std::size_t>(p["bins"]), [&](std::size_t b) {
      return std::log2(std::ranges::count(healthy, b, bin) / (healthy.size() * width) + p["alpha"]);
    });
    const double beyond = excess(healthy, value) - p["tolerance"] * width;
    return std::ranges::max(heights) - (beyond > 0 ? std::ranges::min(heights) - beyond : heights[bin(value)]);
  });
}

/// By the Lagrange conditions of the weights.
Rows local_reconstruction(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    const Rows near = picked(p.healthy, nearest(p.scored[i], p.healthy, p["k"]));
    const Rows offsets = cells_of(near, [&](std::size_t n, std::size_t j) { return near[n][j] - p.scored[i][j]; });
    const Row spreads = blame_beside(p.scored[i], near);
    const Rows gram = cells_of(Rows(near.size(), Row(near.size())), [&](std::size_t a, std::size_t b) {
      return dot(offsets[a], offsets[b]) + (a == b ? p["ridge"] * sum(spreads) : 0);
    });
    const Row shares = solve(gram, Row(near.size(), 1));
    return evidence(std::sqrt(1 / sum(shares)), row_of(p.cols(), [&](std::size_t j) {
                      return square(dot(shares, column(offsets, j))) + p["ridge"] * spreads[j] * dot(shares, shares);
                    }));
  });
}

}  // namespace

std::map<std::string, Reference> density_references() {
  return {{"local_reconstruction", {local_reconstruction, {{"k", 4}, {"ridge", 2}}}},
          {"lof", {lof, {{"k", 3}}}},
          {"cblof", {cblof, {{"clusters", 12}, {"alpha", 0.6}, {"beta", 1.2}}}},
          {"inne", {inne, {{"estimators", 10}, {"samples", 20}}}},
          {"copod", {copod}},
          {"hbos", {hbos, {{"bins", 25}, {"alpha", 0.01}, {"tolerance", 0}}}}};
}

}  // namespace andon::testing
