#pragma once

#include <string>
#include <vector>

#include "data/graph.hpp"
#include "data/graph/node_index.hpp"

namespace andon::data {

struct EdgeList {
  std::vector<Edge> edges;  // without loops
  bool weight_column = false;
  Source source;
};

/// If `nodes` is empty, the ids met are added to it. Otherwise edges to other ids are left out with a warning.
EdgeList read_edges(const std::string& path, const ReadOptions& options, NodeIndex& nodes,
                    std::optional<LinkStyle> known, const Context& ctx);

}  // namespace andon::data
