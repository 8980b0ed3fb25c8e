#include "methods/reference.hpp"
#include "numeric/drift.hpp"

namespace andon::testing {
namespace {

Rows filled(const Rows& rows, const std::function<double(std::size_t, std::size_t)>& estimate) {
  return cells_of(rows,
                  [&](std::size_t i, std::size_t j) { return std::isnan(rows[i][j]) ? estimate(i, j) : rows[i][j]; });
}

Rows impute_last(const Problem& p) {
  const std::vector<bool> wandering = wandering_columns(p.training.rows);
  return filled(p.scored, [&](std::size_t i, std::size_t j) -> double {
    const Row values = column(p.healthy, j);
    const double centre = mean(values);
    const Row offsets = row_of(values.size(), [&](std::size_t t) { return values[t] - centre; });
    const bool smooth = dot(Row(offsets.begin() + 1, offsets.end()), offsets) > 0.5 * dot(offsets, offsets);
    const bool holds = p.training.is_category(j) || wandering[j] || 2 * values.size() < p.healthy.size();
    const Row recent = column(trailing(p.scored, i, 1 + (holds ? i : smooth ? p["rows"] : 0)), j);
    return recent.empty() ? NAN : recent.back();
  });
}

Rows impute_median(const Problem& p) {
  return filled(p.scored, [&](std::size_t, std::size_t j) {
    const Row values = column(p.healthy, j);
    if (!p.training.is_category(j)) return percentile(values, 50);
    const Row levels = row_of(p.training.levels[j] + 1, [](std::size_t level) { return level; });
    return std::ranges::max(levels, {}, [&](double level) { return std::ranges::count(values, level); });
  });
}

Rows impute_nearest(const Problem& p) {
  const Row units = row_of(p.cols(), [&](std::size_t j) { return deviation(column(p.healthy, j)); });
  return filled(p.scored, [&](std::size_t i, std::size_t gap) {
    const Row& row = p.scored[i];
    const auto distance = [&](const Row& donor) -> double {
      if (std::isnan(donor[gap])) return INFINITY;
      return sum(row_of(p.cols(), [&](std::size_t j) {
        if (std::isnan(row[j]) || std::isnan(donor[j])) return std::isnan(row[j]) ? 0.0 : 2.0;
        if (p.training.is_category(j)) return row[j] == donor[j] ? 0.0 : 9.0;
        return std::min(9.0, square((row[j] - donor[j]) / units[j]));
      }));
    };
    return std::ranges::min(p.healthy, {}, distance)[gap];
  });
}

Rows impute_linear(const Problem& p) {
  const Row means = row_of(p.cols(), [&](std::size_t j) { return mean(column(p.healthy, j)); });
  const Row units = row_of(p.cols(), [&](std::size_t j) { return deviation(column(p.healthy, j)); });
  const auto completed = [&](const Rows& rows, const Rows& covariances) {
    const Rows z = cells_of(rows, [&](std::size_t i, std::size_t j) { return (rows[i][j] - means[j]) / units[j]; });
    const Rows at_mean = filled(z, [](std::size_t, std::size_t) { return 0; });
    if (covariances.empty()) return Rows(at_mean);
    return filled(z, [&](std::size_t i, std::size_t j) {
      return dot(at_mean[i], regression(covariances, j, [&](std::size_t k) { return !std::isnan(z[i][k]); }));
    });
  };
  Rows covariances;
  const double ridge = 1e-3 + 0.1 * p.cols() / p.healthy.size();
  for (int pass = 0; pass < 3; ++pass) covariances = covariance(completed(p.healthy, covariances), ridge);
  const Rows z = completed(p.scored, covariances);
  return cells_of(z, [&](std::size_t i, std::size_t j) { return means[j] + units[j] * z[i][j]; });
}

Rows one_hot(const Problem& p) {
  return rows_of(p.scored.size(), [&](std::size_t i) {
    Row out;
    for (std::size_t j = 0; j < p.cols(); ++j) {
      const double value = p.scored[i][j];
      const std::uint32_t levels = p.training.levels[j];
      for (std::uint32_t level = 0; level < levels; ++level) out.push_back(std::isnan(value) ? NAN : value == level);
      out.push_back(levels == 0 || std::isnan(value) ? value : 10.0 * (value >= levels));
    }
    return out;
  });
}

Reference scaling(double (*centre)(const Row&), double (*spread)(const Row&)) {
  return {[=](const Problem& p) {
    return cells_of(p.scored, [&](std::size_t i, std::size_t j) {
      const Row values = column(p.healthy, j);
      return (p.scored[i][j] - centre(values)) / spread(values);
    });
  }};
}

double median(const Row& values) { return percentile(values, 50); }
double quartile_spread(const Row& values) { return (percentile(values, 75) - percentile(values, 25)) / 1.349; }
double midrange(const Row& values) { return (percentile(values, 100) + percentile(values, 0)) / 2; }
double quarter_range(const Row& values) { return (percentile(values, 100) - percentile(values, 0)) / 4; }

/// Each reading less the exponential average of those before it.
Rows changes(const Rows& rows, double span) {
  return cells_of(rows, [&](std::size_t i, std::size_t j) {
    double baseline = rows[0][j];
    for (std::size_t t = 0; t < i; ++t) baseline += (rows[t][j] - baseline) / span;
    return rows[i][j] - baseline;
  });
}

Rows follow_drift(const Problem& p) {
  const auto wandering =
      wandering_columns(p.training.rows, p["keep_coupled"] == 1 ? Coupled::steady : Coupled::wandering);
  const Rows usual = over_stretches(p, [&](const Rows& rows) { return changes(rows, p["span"]); });
  const Row units = row_of(p.cols(), [&](std::size_t j) {
    double average = 0;
    const Row sustained =
        row_of(usual.size(), [&](std::size_t i) { return std::abs(average = 0.9 * average + 0.1 * usual[i][j]); });
    return std::max(percentile(sustained, 99) / (0.4 * 2.58 * 0.23), 2 * deviation(column(usual, j)));
  });
  const Rows change = changes(p.scored, p["span"]);
  const Rows usual_jumps = over_stretches(p, [&](const Rows& rows) { return changes(rows, 1); });
  const Rows jumps = changes(p.scored, 1);
  return cells_of(p.scored, [&](std::size_t i, std::size_t j) {
    const double baseline = p.scored[i][j] - change[i][j];
    const auto [fall, rise] = std::ranges::minmax(column(usual_jumps, j));
    const double excess = std::max(0.0, std::abs(jumps[i][j]) / (1.5 * std::max(-fall, rise)) - 1);
    const double level = 10 * std::asinh(baseline / 10) / p["widening"];
    return wandering[j] ? change[i][j] / units[j] + level + 5 * std::copysign(excess, jumps[i][j]) : p.scored[i][j];
  });
}

Rows principal_components(const Problem& p) {
  const Axes axes = principal_axes(p.healthy, p["variance"]);
  const Rows offsets = centred(p.scored, p.healthy);
  return cells_of(Rows(offsets.size(), axes.variances), [&](std::size_t i, std::size_t k) {
    return dot(offsets[i], axes.directions[k]) / std::pow(std::max(axes.variances[k], 0.02), p["whitening"] / 2);
  });
}

Rows window_stats(const Problem& p) {
  const std::size_t cols = p.cols();
  const auto described = [&](const Rows& rows, const Row& centres, const Row& units) {
    return cells_of(Rows(rows.size(), centres), [&](std::size_t i, std::size_t k) {
      if (k < cols) return rows[i][k];
      const Row window = column(trailing(rows, i, p["window"]), k % cols);
      return ((k < 2 * cols ? mean(window) : deviation(window)) - centres[k]) / units[k] * window.size() / p["window"];
    });
  };
  const Rows usual =
      over_stretches(p, [&](const Rows& rows) { return described(rows, Row(3 * cols), Row(3 * cols, 1)); });
  return described(p.scored, row_of(3 * cols, [&](std::size_t k) { return mean(column(usual, k)); }),
                   row_of(3 * cols, [&](std::size_t k) { return std::max(0.05, deviation(column(usual, k))); }));
}

Rows moving_average(const Problem& p) {
  return cells_of(p.scored, [&](std::size_t i, std::size_t j) {
    Row window = column(trailing(p.scored, i, p["window"]), j);
    if (j > 0) return sum(window);
    window.resize(static_cast<std::size_t>(p["window"]), median(column(p.healthy, 0)));
    return std::sqrt(dot(window, window) / p["window"]);
  });
}

}  // namespace

std::map<std::string, Reference> transform_references() {
  return {{"impute_last", {impute_last, {{"rows", 1}}}},
          {"impute_median", {impute_median}},
          {"impute_nearest", {impute_nearest}},
          {"impute_linear", {impute_linear}},
          {"one_hot", {one_hot}},
          {"scale_standard", scaling(mean, deviation)},
          {"scale_robust", scaling(median, quartile_spread)},
          {"scale_minmax", scaling(midrange, quarter_range)},
          {"follow_drift", {follow_drift, {{"span", 30}, {"widening", 2}, {"keep_coupled", 1}}}},
          {"none", {[](const Problem& p) { return p.scored; }}},
          {"principal_components",
           {.compute = principal_components,
            .also_with = {{"variance", 0.7}, {"whitening", 1}},
            .signs_are_arbitrary = true}},
          {"window_stats", {window_stats, {{"window", 3}}}},
          {"moving_average", {moving_average, {{"window", 1}}}}};
}

}  // namespace andon::testing
