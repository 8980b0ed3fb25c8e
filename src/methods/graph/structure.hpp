// Statistics of each node's place in a graph. Weights play no part, and directions only in PageRank. Each takes memory
// in proportion to the links.
#pragma once

#include <span>
#include <vector>

#include "data/graph.hpp"

namespace andon::methods {

/// The links among a node's neighbours.
std::vector<double> triangles(const Graph& graph, const Context& ctx);

/// By how many whole deviations, beyond the first, each node has more triangles than is usual for its degree. What is
/// usual is a power law that is fitted to these nodes, as in OddBall (Akoglu et al., 2010).
std::vector<double> triangle_surpluses(const Graph& graph, std::span<const double> triangles);

/// The largest k for which the node lies in a group whose members all have k links within it.
std::vector<double> core_numbers(const Graph& graph);

/// With damping 0.85, and scaled to a mean of 1.
std::vector<double> page_ranks(const Graph& graph, const Context& ctx);

struct Centralities {
  std::vector<double> betweenness;  // the share of shortest paths that pass through the node
  std::vector<double> closeness;    // the share of nodes that it reaches, over their mean distance
};

/// Estimated from the paths that start at `sources`; exact if those are all the nodes.
Centralities centralities(const Graph& graph, std::span<const std::uint32_t> sources, const Context& ctx);

}  // namespace andon::methods
