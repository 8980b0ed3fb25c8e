// What the references that measure distances share.
#pragma once

#include "methods/reference.hpp"
#include "numeric/random.hpp"

namespace andon::testing {

std::map<std::string, Reference> boundary_references();
std::map<std::string, Reference> ensemble_references();

inline Row differences(const Row& a, const Row& b) {
  return squares(row_of(a.size(), [&](std::size_t j) { return a[j] - b[j]; }));
}

inline double distance(const Row& a, const Row& b) {
  double total = 0;
  for (std::size_t j = 0; j < a.size(); ++j) total += square(a[j] - b[j]);
  return std::sqrt(total);
}

inline Rows picked(const Rows& rows, const std::vector<std::size_t>& indices) {
  return rows_of(indices.size(), [&](std::size_t n) { return rows[indices[n]]; });
}

/// The indices of the `count` least values, passing over the first `skip`.
inline std::vector<std::size_t> least(const Row& values, double count, std::ptrdiff_t skip = 0) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + skip + static_cast<std::ptrdiff_t>(count);
  std::ranges::partial_sort(order, end, {}, [&](std::size_t n) { return std::pair(values[n], n); });
  return {order.begin() + skip, end};
}

inline std::vector<std::size_t> nearest(const Row& row, const Rows& points, double count, std::ptrdiff_t skip = 0) {
  return least(row_of(points.size(), [&](std::size_t n) { return distance(row, points[n]); }), count, skip);
}

inline Row means(const Rows& rows) {
  return row_of(rows[0].size(), [&](std::size_t j) { return mean(column(rows, j)); });
}

inline Row blame_beside(const Row& row, const Rows& others) {
  return means(rows_of(others.size(), [&](std::size_t n) { return differences(row, others[n]); }));
}

/// `skip` is 1 where `rows` are the points themselves.
inline Row outlier_factors(const Rows& rows, const Rows& points, double k, std::ptrdiff_t skip = 0) {
  const Row radii = row_of(points.size(), [&](std::size_t n) {
    return distance(points[n], points[nearest(points[n], points, k, 1).back()]);
  });
  const auto density = [&](const Row& row, std::ptrdiff_t passed) {
    double reach = 0;
    for (const std::size_t n : nearest(row, points, k, passed)) reach += std::max(radii[n], distance(row, points[n]));
    return k / reach;
  };
  const Row densities = row_of(points.size(), [&](std::size_t n) { return density(points[n], 1); });
  return row_of(rows.size(), [&](std::size_t i) {
    double total = 0;
    for (const std::size_t n : nearest(rows[i], points, k, skip)) total += densities[n];
    return total / k / density(rows[i], skip);
  });
}

inline Rows spread_centres(const Rows& rows, double count) {
  Random random(0);
  Rows centres{rows[random.below(rows.size())]};
  while (centres.size() < count) {
    const Row weights = row_of(rows.size(), [&](std::size_t i) {
      return square(distance(rows[i], centres[nearest(rows[i], centres, 1)[0]]));
    });
    std::size_t drawn = 0;
    for (double left = random.uniform() * sum(weights); left >= weights[drawn];) left -= weights[drawn++];
    centres.push_back(rows[drawn]);
  }
  return centres;
}

/// The rows of each cluster, by plain iterations until nothing changes.
inline std::vector<Rows> clusters_of(const Rows& rows, double count) {
  Rows centres = spread_centres(rows, count);
  std::vector<Rows> members;
  for (Rows before; before != centres;) {
    before = centres;
    members.assign(centres.size(), {});
    for (const Row& row : rows) members[nearest(row, centres, 1)[0]].push_back(row);
    centres = rows_of(members.size(), [&](std::size_t c) { return means(members[c]); });
  }
  return members;
}

}  // namespace andon::testing
