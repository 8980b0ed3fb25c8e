// The local outlier factor (Breunig et al., 2000), shared by the detectors that are built on it.
#pragma once

#include <span>
#include <vector>

#include "methods/method.hpp"
#include "numeric/neighbours.hpp"

namespace andon::methods {

/// Each point's `k` nearest other points. Needs more than `k` points.
class NeighbourGraph {
 public:
  NeighbourGraph(const NeighbourIndex& index, std::size_t k, const Context& ctx);

  std::size_t size() const { return neighbours_.size() / k_; }
  std::span<const Neighbour> of(std::size_t point) const { return std::span(neighbours_).subspan(point * k_, k_); }

 private:
  std::size_t k_;
  std::vector<Neighbour> neighbours_;
};

/// Needs only a row's neighbours, so one search serves several values of `k`.
class LocalFactors {
 public:
  LocalFactors(const NeighbourGraph& graph, std::size_t k, const Context& ctx);
  LocalFactors(const Reader& in, std::size_t points, std::size_t k);
  void save(Writer out) const;

  /// From the first `k` of `nearest`.
  float operator()(std::span<const Neighbour> nearest) const;
  /// Of the points themselves, each without its own help.
  std::vector<float> of_points(const NeighbourGraph& graph, const Context& ctx) const;

 private:
  /// The inverse of the local reachability density.
  float mean_reach(std::span<const Neighbour> nearest) const;

  std::size_t k_;
  std::vector<float> radii_;  // each point's distance to its k-th neighbour
  std::vector<float> densities_;
};

/// Throws unless `k` neighbours of each of `points` points exist and fit in memory.
void require_neighbours(const ParamSpec& param, std::size_t k, std::size_t points);

Cost local_factor_cost(double points, double dimensions, double k);

}  // namespace andon::methods
