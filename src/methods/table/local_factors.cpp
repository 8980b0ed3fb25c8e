#include "methods/table/local_factors.hpp"

#include "methods/neighbour_evidence.hpp"

namespace andon::methods {
namespace {

constexpr float kLeastReach = 1e-6F;  // duplicates are infinitely dense
constexpr std::size_t kMostLinks = std::size_t{1} << 27U;
constexpr std::size_t kBlockPoints = 1024;

}  // namespace

NeighbourGraph::NeighbourGraph(const NeighbourIndex& index, std::size_t k, const Context& ctx)
    : k_(k), neighbours_(index.points().rows() * k) {
  index.search(index.points(), k + 1, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
    std::ranges::copy(nearest.subspan(1), &neighbours_[i * k]);  // the first is the point itself, or its duplicate
  });
}

LocalFactors::LocalFactors(const NeighbourGraph& graph, std::size_t k, const Context& ctx)
    : k_(k), radii_(graph.size()), densities_(graph.size()) {
  for (std::size_t i = 0; i < graph.size(); ++i) radii_[i] = graph.of(i)[k - 1].distance;
  parallel_blocks(ctx, graph.size(), kBlockPoints, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) densities_[i] = 1 / mean_reach(graph.of(i));
  });
}

LocalFactors::LocalFactors(const Reader& in, std::size_t points, std::size_t k)
    : k_(k), radii_(in.array<float>("radii", points)), densities_(in.array<float>("densities", points)) {
  Reader::require(points > k, "points");
}

void LocalFactors::save(Writer out) const {
  out.array("radii", radii_);
  out.array("densities", densities_);
}

float LocalFactors::operator()(std::span<const Neighbour> nearest) const {
  float density = 0;
  for (const Neighbour& neighbour : nearest.first(k_)) density += densities_[neighbour.index];
  return mean_reach(nearest) * density / static_cast<float>(k_);
}

std::vector<float> LocalFactors::of_points(const NeighbourGraph& graph, const Context& ctx) const {
  std::vector<float> factors(graph.size());
  parallel_blocks(ctx, graph.size(), kBlockPoints, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) factors[i] = (*this)(graph.of(i));
  });
  return factors;
}

float LocalFactors::mean_reach(std::span<const Neighbour> nearest) const {
  float sum = 0;
  for (const Neighbour& neighbour : nearest.first(k_)) sum += std::max(neighbour.distance, radii_[neighbour.index]);
  return sum / static_cast<float>(k_) + kLeastReach;
}

void require_neighbours(const ParamSpec& param, std::size_t k, std::size_t points) {
  require_at_most(param, k, points - 1, "so few healthy rows");
  require_at_most(param, k, kMostLinks / points, "the memory that so many healthy rows would take");
}

Cost local_factor_cost(double points, double dimensions, double k) {
  Cost search = neighbour_cost(points, dimensions, k);
  search.fit += points * search.per_row;
  return search;
}

}  // namespace andon::methods
