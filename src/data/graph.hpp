// A plant network after reading: a table of nodes, and their links as sparse rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/reader.hpp"

namespace andon {

/// A line of an edge list. Nodes are rows of the node table.
struct Edge {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  float weight = 1;
};

/// What an edge list says besides who is linked.
struct LinkStyle {
  bool directed = false;
  bool weighted = false;  // by repeated lines, or by a column
  bool weight_column = false;

  bool operator==(const LinkStyle&) const = default;
};

/// All the edges between two nodes are one link, which is listed at both its ends. There are no loops.
struct Graph {
  enum Way : std::uint8_t { kOut = 1, kIn = 2 };

  LinkStyle style;
  std::vector<std::size_t> offsets{0};  // into the next three, per node and one past
  std::vector<std::uint32_t> ends;      // rising for each node
  std::vector<float> weights;
  std::vector<std::uint8_t> ways;  // as bits; both, unless the graph is directed

  std::size_t nodes() const { return offsets.size() - 1; }
  std::size_t links() const { return ends.size() / 2; }
  std::size_t degree(std::size_t node) const { return offsets[node + 1] - offsets[node]; }
  std::span<const std::uint32_t> neighbours(std::size_t node) const {
    return std::span(ends).subspan(offsets[node], degree(node));
  }
};

/// `edges` holds no loop. Without a `known` style, it is inferred as docs/graphs.md says.
Graph link_nodes(std::vector<Edge> edges, std::span<const std::string> ids, bool weight_column,
                 std::optional<LinkStyle> known, const Context& ctx);

struct GraphData {
  Table nodes;  // in the file's order, perhaps without columns
  Graph graph;
  std::vector<Source> sources;  // the edge list, then any node table
};

/// What a model expects of a later graph.
struct KnownGraph {
  Schema nodes;
  LinkStyle style;
};

/// `path` is the node table if the options name an edge list, and else the edge list. `known` may be null.
GraphData read_graph(const std::string& path, const ReadOptions& options, const KnownGraph* known, const Context& ctx);

/// Whether a file's columns are a source, a target and at most a weight. A pipe is not looked at.
bool is_edge_list(const std::string& path, const ReadOptions& options);

}  // namespace andon
