// Turns a graph into a table, one row per node: the "graph statistical features" of DMAIC-IAD (I.3).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/graph.hpp"
#include "methods/stage.hpp"

namespace andon {

/// Each is a column of the table, in this order and ahead of the attributes, if the graph has what it needs.
enum class NodeFeature {
  degree,
  triangles,
  clustering,
  ego_density,
  core_number,
  page_rank,
  betweenness,
  closeness,
  neighbour_degree,
  in_degree,
  out_degree,
  total_weight,
  heaviest_link,
  distance,      // of its attributes from its neighbours'
  disagreement,  // in which way its attributes and its neighbours' depart from the usual
  surplus_triangles,
  relative_distance,  // that distance, over the mean of its neighbours' own
};

class NodeFeatures {
 public:
  explicit NodeFeatures(const GraphData& data);
  /// `schema` is that of the tables it made.
  NodeFeatures(const Reader& in, const Schema& schema);
  void save(Writer out) const;

  const std::vector<NodeFeature>& list() const { return features_; }
  /// Of those features that `is_used`, which takes their place in the list.
  GraphColumns columns(const std::function<bool(std::size_t)>& is_used) const;
  /// An attribute's reading in deviations from the mean of the graph fitted on; 0 for a gap or a category.
  float standardised(std::size_t attribute, double value) const;

  /// Puts the features into `data.nodes`, and moves the graph into their `surroundings`.
  void add_to(GraphData& data, const Context& ctx) const;
  /// Reads a later graph, as read_graph does, and adds the features.
  GraphData read(const std::string& path, const ReadOptions& options, const Context& ctx) const;

 private:
  void choose_features();
  /// What a convolution averages: the logarithms of the features, and the standardised attributes.
  Matrix signals_of(const Table& described) const;

  KnownGraph known_;
  bool has_surpluses_ = true;    // the first models had none
  std::vector<double> centres_;  // per attribute
  std::vector<double> factors_;
  std::vector<NodeFeature> features_;
};

}  // namespace andon
