#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/explain.hpp"
#include "engine/node_features.hpp"

namespace andon {

/// What is near a node, small enough to draw.
struct Neighbourhood {
  struct Node {
    std::string id;
    bool alarm = false;
    std::uint8_t ways = 0;  // as the centre sees the link
    float weight = 0;
  };

  std::size_t degree = 0;
  std::vector<Node> shown;                                  // alarms and heavy links first
  std::vector<std::pair<std::size_t, std::size_t>> linked;  // among those shown
  /// The attribute in which it differs most from its neighbours, with their median and range as what is expected.
  std::optional<Deviation> contrast;
};

/// `nodes` holds the features. `alarms` has an entry per node.
Neighbourhood neighbourhood_of(std::size_t node, const Graph& graph, const Table& nodes, const NodeFeatures& features,
                               const std::vector<bool>& alarms);

}  // namespace andon
