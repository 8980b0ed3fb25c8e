#include <fmt/core.h>

#include <numeric>

#include "core/error.hpp"
#include "data/cells/words.hpp"
#include "data/graph/edge_list.hpp"

namespace andon {
namespace {

data::NodeIndex index_of(const Dataset& nodes) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(ErrorCode::bad_data, cause, "Give each node one row, or name the id column with --id")
        .in(nodes.source.name);
  };
  const Table& table = nodes.table;
  if (!table.schema.id) refuse("there is no id column");
  data::NodeIndex index;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.ids[row].empty()) refuse(fmt::format("data row {} has no id in '{}'", row + 1, *table.schema.id));
    if (const auto [node, fresh] = index.add(table.ids[row]); !fresh) {
      refuse(fmt::format("the id '{}' in '{}' is repeated, in data rows {} and {}", data::excerpt(table.ids[row]),
                         *table.schema.id, node + 1, row + 1));
    }
  }
  return index;
}

Table bare_nodes(data::NodeIndex& index, const std::string& path, const Context& ctx) {
  Table table{.schema = {.id = "node"}, .row_numbers = std::vector<std::uint64_t>(index.size()), .ids = index.ids()};
  std::iota(table.row_numbers.begin(), table.row_numbers.end(), 1);
  if (const auto alike = index.lookalikes()) {
    ctx.warn(fmt::format("{}: '{}' and '{}' are taken as two nodes. If they are one, spell it one way.", path,
                         data::excerpt(table.ids[alike->first]), data::excerpt(table.ids[alike->second])));
  }
  return table;
}

}  // namespace

GraphData read_graph(const std::string& path, const ReadOptions& options, const KnownGraph* known, const Context& ctx) {
  if (options.time) throw Error(ErrorCode::bad_usage, "A graph has no time axis", "Leave out --time");
  if (!options.edges && (options.label || options.id || (known != nullptr && !known->nodes.columns.empty()))) {
    throw Error(ErrorCode::bad_usage,
                known != nullptr && !known->nodes.columns.empty()
                    ? "The model was fitted on a node table and its edges"
                    : "An edge list alone has no column for --label or --id",
                "Give the node table as DATA, and the edge list with --edges");
  }
  std::optional<Dataset> nodes;
  if (options.edges)
    nodes = known != nullptr ? read_table(path, known->nodes, options, ctx) : read_table(path, options, ctx);
  data::NodeIndex index = nodes ? index_of(*nodes) : data::NodeIndex();
  const auto style = known != nullptr ? std::optional(known->style) : std::nullopt;
  data::EdgeList list = data::read_edges(options.edges.value_or(path), options, index, style, ctx);

  GraphData result{.nodes = nodes ? std::move(nodes->table) : bare_nodes(index, path, ctx), .sources = {list.source}};
  if (nodes) result.sources.push_back(std::move(nodes->source));
  index = {};
  result.graph = link_nodes(std::move(list.edges), result.nodes.ids, list.weight_column, style, ctx);
  return result;
}

}  // namespace andon
