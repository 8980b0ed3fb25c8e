// Slow and plain double-precision versions of the methods, written from their definitions.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "methods/stage.hpp"

namespace andon::testing {

using Row = std::vector<double>;
using Rows = std::vector<Row>;
using Settings = std::map<std::string, double, std::less<>>;

struct Problem {
  Training training;
  Rows healthy;
  std::vector<Rows> stretches;  // of `healthy`
  Rows scored;
  Settings settings;

  std::size_t cols() const { return healthy[0].size(); }
  double operator[](const std::string& param) const { return settings.at(param); }
};

struct Reference {
  /// A detector's rows are its score, then its blame unless that is random.
  std::function<Rows(const Problem&)> compute;
  Settings also_with;  // besides the presets
  double tolerance = 2e-4;
  bool signs_are_arbitrary = false;
};

std::map<std::string, Reference> transform_references();
std::map<std::string, Reference> graph_references();
std::map<std::string, Reference> series_references();
std::map<std::string, Reference> detector_references();
std::map<std::string, Reference> density_references();
std::map<std::string, Reference> deep_references();

/// Of a predictor that sees `lags` rows. `errors` start after those; `levels` are healthy rows.
Rows residual_evidence(const Problem& p, std::size_t lags, const Rows& healthy_errors, const Rows& errors,
                       const Rows& levels);

inline Row row_of(std::size_t size, const std::function<double(std::size_t)>& value) {
  Row row(size);
  for (std::size_t j = 0; j < size; ++j) row[j] = value(j);
  return row;
}

inline Rows rows_of(std::size_t count, const std::function<Row(std::size_t)>& row) {
  Rows rows(count);
  for (std::size_t i = 0; i < count; ++i) rows[i] = row(i);
  return rows;
}

inline Rows cells_of(const Rows& shape, const std::function<double(std::size_t, std::size_t)>& value) {
  return rows_of(shape.size(),
                 [&](std::size_t i) { return row_of(shape[i].size(), [&](std::size_t j) { return value(i, j); }); });
}

inline Rows over_stretches(const Problem& problem, const std::function<Rows(const Rows&)>& compute) {
  Rows all;
  for (const Rows& stretch : problem.stretches) std::ranges::copy(compute(stretch), std::back_inserter(all));
  return all;
}

/// Without its gaps.
inline Row column(const Rows& rows, std::size_t j) {
  Row values = row_of(rows.size(), [&](std::size_t i) { return rows[i][j]; });
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

inline double square(double value) { return value * value; }
inline double sum(const Row& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
inline double mean(const Row& values) { return sum(values) / values.size(); }
inline double dot(const Row& a, const Row& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }
inline double deviation(const Row& values) {
  return std::sqrt(std::max(0.0, dot(values, values) / values.size() - square(mean(values))));
}

inline Row evidence(double score, Row blame) {
  blame.insert(blame.begin(), score);
  return blame;
}

inline Row squares(const Row& values) {
  return row_of(values.size(), [&](std::size_t j) { return square(values[j]); });
}

inline double excess(const Row& healthy, double value) {
  return std::abs(value - std::clamp(value, std::ranges::min(healthy), std::ranges::max(healthy)));
}

inline double percentile(Row values, double percent) {
  std::ranges::sort(values);
  const double place = percent / 100 * (values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return values[below] + (place - below) * (values[std::min(below + 1, values.size() - 1)] - values[below]);
}

inline Rows centred(const Rows& rows, const Rows& healthy) {
  const Row means = row_of(healthy[0].size(), [&](std::size_t j) { return mean(column(healthy, j)); });
  return cells_of(rows, [&](std::size_t i, std::size_t j) { return rows[i][j] - means[j]; });
}

inline Rows covariance(const Rows& rows, double ridge = 0) {
  const Rows offsets = centred(rows, rows);
  return cells_of(Rows(rows[0].size(), rows[0]), [&](std::size_t j, std::size_t k) {
    return dot(column(offsets, j), column(offsets, k)) / rows.size() + (j == k ? ridge : 0);
  });
}

/// By Gauss-Jordan elimination, for a positive definite matrix.
inline Row solve(Rows matrix, Row right) {
  for (std::size_t pivot = 0; pivot < right.size(); ++pivot) {
    for (std::size_t i = 0; i < right.size(); ++i) {
      const double factor = i == pivot ? 0 : matrix[i][pivot] / matrix[pivot][pivot];
      for (std::size_t j = 0; j < right.size(); ++j) matrix[i][j] -= factor * matrix[pivot][j];
      right[i] -= factor * right[pivot];
    }
  }
  return row_of(right.size(), [&](std::size_t i) { return right[i] / matrix[i][i]; });
}

/// The least-squares weights that predict column `target`; 0 for a column that is not `known`.
inline Row regression(const Rows& covariances, std::size_t target, const std::function<bool(std::size_t)>& known) {
  const auto among_known = [&](std::size_t j, std::size_t k) {
    return known(j) && known(k) ? covariances[j][k] : static_cast<double>(j == k);
  };
  return solve(cells_of(covariances, among_known),
               row_of(covariances.size(), [&](std::size_t j) { return known(j) ? covariances[j][target] : 0; }));
}

struct Axes {
  Rows directions;
  Row variances;
};

/// By power iteration: the fewest axes that hold `share` of the variance.
inline Axes principal_axes(const Rows& rows, double share) {
  Rows left = covariance(rows);
  const double total = sum(row_of(left.size(), [&](std::size_t j) { return left[j][j]; }));
  Axes axes;
  while (sum(axes.variances) < share * total && axes.variances.size() < left.size()) {
    Row axis = row_of(left.size(), [](std::size_t j) { return 1.0 + j; });
    double variance = 0;
    for (int step = 0; step < 2000; ++step) {
      axis = row_of(left.size(), [&](std::size_t j) { return dot(left[j], axis); });
      variance = std::sqrt(dot(axis, axis));
      for (double& value : axis) value /= variance;
    }
    left = cells_of(left, [&](std::size_t j, std::size_t k) { return left[j][k] - variance * axis[j] * axis[k]; });
    axes.directions.push_back(axis);
    axes.variances.push_back(variance);
  }
  return axes;
}

/// The `length` rows that end with row `last`, or as many as there are.
inline Rows trailing(const Rows& rows, std::size_t last, double length) {
  const std::size_t count = std::min(last + 1, static_cast<std::size_t>(length));
  return rows_of(count, [&](std::size_t t) { return rows[last + 1 - count + t]; });
}

}  // namespace andon::testing
