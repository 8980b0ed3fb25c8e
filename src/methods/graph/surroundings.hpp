// Graph convolution without weights, as in SGC (Wu et al., 2019). It is done once, ahead of any network, so that nodes
// can be sampled, held out and scored in batches like the rows of a table.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>

#include "data/graph.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// A graph with a row of signals on each node. Threads may share it.
class Surroundings {
 public:
  static constexpr std::size_t kHops = 2;

  Surroundings(Graph graph, Matrix signals) : graph_(std::move(graph)), signals_(std::move(signals)) {}

  const Graph& graph() const { return graph_; }
  /// Gives each signal's mean over the node and its neighbours, and then the same mean of those means. Nodes are
  /// numbered from 1, as the rows of their table are.
  Matrix convolved(std::span<const std::uint64_t> row_numbers, const Context& ctx) const;

 private:
  Graph graph_;
  Matrix signals_;
  mutable std::mutex mutex_;
  mutable Matrix first_hop_;  // of all nodes, once any is asked for
};

/// The columns of both, which have the same rows.
Matrix side_by_side(MatrixView left, MatrixView right);

}  // namespace andon
