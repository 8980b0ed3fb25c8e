#include "tasks/detect/graph_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "methods/graph/surroundings.hpp"

namespace andon {
namespace {

constexpr std::size_t kDrawnNodes = 12;

std::string in_words(const Graph& graph) {
  std::size_t isolated = 0;
  for (std::size_t node = 0; node < graph.nodes(); ++node) isolated += graph.degree(node) == 0 ? 1 : 0;
  return fmt::format("the edge list gives {}, {} and {}, among {}{}", counted(graph.links(), "link"),
                     graph.style.directed ? "directed" : "undirected", graph.style.weighted ? "weighted" : "unweighted",
                     counted(graph.nodes(), "node"), isolated > 0 ? fmt::format(", {} without any", isolated) : "");
}

}  // namespace

bool is_graph(const RunRequest& request) {
  const ReadOptions& read = request.read;
  if (read.edges && request.kind.value_or(Kind::graph) != Kind::graph) {
    throw Error(ErrorCode::bad_usage, "--edges makes a graph, and --kind says otherwise", "Leave out one of them");
  }
  if (read.edges || request.kind) return read.edges || request.kind == Kind::graph;
  return !read.label && !read.id && !read.time && is_edge_list(request.data, read);
}

GraphInput::GraphInput(const RunRequest& request, Table& data, std::optional<Table>& test, std::vector<Source>& sources,
                       const Context& ctx) {
  if (request.read.edges == "-" && (request.test || request.data == "-")) {
    throw Error(ErrorCode::bad_usage, "Standard input can be read only once", "Give --edges as a file");
  }
  ReadOptions options = request.read;
  options.named_columns_required = !request.test;
  GraphData read = read_graph(request.data, options, nullptr, ctx);
  profile_ = {.kind = Kind::graph, .kind_reason = in_words(read.graph)};
  features_.emplace(read).add_to(read, ctx);
  data = std::move(read.nodes);
  sources = std::move(read.sources);
  if (request.test) {
    read = {};
    read = features_->read(*request.test, request.read, ctx);
    test = std::move(read.nodes);
    sources.push_back(std::move(read.sources.back()));
  }
}

std::vector<Neighbourhood> GraphInput::neighbourhoods(const RunResult& result, const Table& nodes) const {
  const auto node_at = [&](std::size_t position) { return result.scored.row_numbers[position] - 1; };
  const Graph& graph = nodes.surroundings->graph();
  std::vector<bool> alarms(graph.nodes());
  for (std::size_t i = 0; i < result.scores.size(); ++i) alarms[node_at(i)] = result.scores.alarm[i] != 0;
  std::vector<Neighbourhood> all(std::min(kDrawnNodes, result.top_rows.size()));
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    all[rank] = neighbourhood_of(node_at(result.top_rows[rank].position), graph, nodes, *features_, alarms);
  }
  return all;
}

}  // namespace andon
