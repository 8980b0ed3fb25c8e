// What a run on a graph does beyond a run on a table.
#pragma once

#include "agents/request.hpp"

namespace andon {

/// By the options, or else by the file's columns.
bool is_graph(const RunRequest& request);

class GraphInput {
 public:
  /// Reads DATA and any test file into tables of nodes.
  GraphInput(const RunRequest& request, Table& data, std::optional<Table>& test, std::vector<Source>& sources,
             const Context& ctx);

  const NodeFeatures& features() const { return *features_; }
  /// With its kind and the reason for it.
  const Profile& profile() const { return profile_; }
  /// Of the result's top rows. `nodes` is the whole table that those are from.
  std::vector<Neighbourhood> neighbourhoods(const RunResult& result, const Table& nodes) const;

 private:
  std::optional<NodeFeatures> features_;
  Profile profile_;
};

}  // namespace andon
