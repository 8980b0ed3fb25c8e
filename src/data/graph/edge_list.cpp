#include "data/graph/edge_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"
#include "data/layout/roles.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::string_view kSourceWords = "source src from sender origin node1 u tail quelle von";
constexpr std::string_view kTargetWords = "target dst dest destination to receiver recipient node2 v head ziel nach";
constexpr std::string_view kWeightWords = "weight weights w gewicht";
constexpr std::string_view kNoEndWords = "port time date timestamp bytes packets type";

/// "src_ip" and "Node 1" name an end of an edge; "src_port" does not.
bool names_end(const std::string& name, std::string_view words) {
  std::string joined = ascii_lower(name);
  std::erase_if(joined, [](char c) { return c == ' ' || c == '_'; });
  return listed(joined, words) || (has_word(name, words) && !has_word(name, kNoEndWords));
}

struct EdgeColumns {
  std::size_t source = 0;
  std::size_t target = 0;
  bool named = false;  // the header says which they are
  std::optional<std::size_t> weight;
  std::vector<std::string> unused;

  EdgeColumns(const InputFile& file, const Records& records, std::span<const std::string> ignore) {
    const NameIndex index = NameIndex::of(records.headings());
    const std::vector<std::string>& names = index.names();
    const auto filled = [&](std::size_t column) {
      return std::ranges::any_of(records.sample(), [&](const StoredRow& row) { return !row.cell(column).empty(); });
    };
    std::vector<std::size_t> free;
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (records.headings()[column].named || filled(column)) free.push_back(column);
    }
    for (const std::string& name : ignore) {
      const auto column = index.find(name);
      if (!column) refuse_option(file, "--ignore", name, names);
      std::erase(free, *column);
    }
    if (free.size() < 2) {
      file.refuse("an edge list needs two columns, and this has " + quoted_list(names),
                  "Give a source and a target on each line");
    }
    const auto first = [&](auto test) {
      const auto found = std::ranges::find_if(free, test);
      return found == free.end() ? std::nullopt : std::optional(*found);
    };
    const auto from = first([&](std::size_t column) { return names_end(names[column], kSourceWords); });
    const auto to = first([&](std::size_t column) { return column != from && names_end(names[column], kTargetWords); });
    named = from && to;
    source = named ? *from : free[0];
    target = named ? *to : free[1];
    // An unnamed column among named ones is a row index.
    std::erase_if(free, [&](std::size_t column) {
      return column == source || column == target || (named && !records.headings()[column].named);
    });

    const auto is_amount = [&](std::size_t column) {
      const auto is_number = [&](const StoredRow& row) { return parse_number(row.cell(column), Decimal::either); };
      return !named_like_id(names[column]) && !named_like_time(names[column]) && !has_word(names[column], "port") &&
             2 * std::ranges::count_if(records.sample(), [&](const auto& row) { return is_number(row).has_value(); }) >
                 std::ssize(records.sample());
    };
    weight = first([&](std::size_t column) { return has_word(names[column], kWeightWords); });
    if (!weight && std::ranges::count_if(free, is_amount) == 1) weight = first(is_amount);
    for (const std::size_t column : free) {
      if (column != weight) unused.push_back(names[column]);
    }
  }
};

/// Lines of one kind that were passed over or mended.
struct Tally {
  std::size_t count = 0;
  std::string first;

  void add(const Row& row, std::string_view cell) {
    if (count++ == 0) first = fmt::format("'{}' on line {}", excerpt(cell), row.line);
  }
};

class EdgeReader {
 public:
  EdgeReader(const std::string& path, const ReadOptions& options, NodeIndex& nodes, const Context& ctx)
      : ctx_(ctx),
        file_(path, options, ctx),
        records_(file_, options.encoding, ctx),
        columns_(file_, records_, options.edges ? std::span<const std::string>() : options.ignore),
        nodes_(nodes),
        adds_nodes_(nodes.size() == 0),
        list_{.source = {.name = path, .format = records_.format().name + ", edge list", .sha256 = file_.sha256()}} {}

  EdgeList read(std::optional<LinkStyle> known) && {
    settle_weight(known);
    for (Row row; records_.next(row); ++list_.source.rows) {
      if (records_.format().omits_columns) std::ranges::replace(row.cells, kNullCell, std::string_view());
      if (list_.source.rows % 65536 == 0) ctx_.progress("Reading " + file_.name(), records_.fraction_read());
      if (list_.edges.size() == kMaxEdges || nodes_.size() > kMaxNodes) {
        file_.refuse(row.line,
                     fmt::format("the graph is past the limit of {} and {}", counted(kMaxNodes, "node"),
                                 counted(kMaxEdges, "edge")),
                     "Export a part of the network, or a shorter period");
      }
      add(row);
    }
    report();
    list_.source.unread_rows = records_.unread_rows() + list_.source.rows - list_.edges.size() - loops_.count;
    return std::move(list_);
  }

 private:
  const std::string& name(std::size_t column) const { return records_.headings()[column].name; }

  void settle_weight(std::optional<LinkStyle> known) {
    if (known && known->weight_column && !columns_.weight) {
      file_.refuse("the edges have no weights, and the model was fitted with them", "Add the column 'weight'");
    }
    if (known && !known->weight_column && columns_.weight) {
      columns_.unused.push_back(name(*std::exchange(columns_.weight, std::nullopt)));
    }
    list_.weight_column = columns_.weight.has_value();
    if (!columns_.weight) return;
    std::vector<bool> free(records_.headings().size());
    free[*columns_.weight] = true;
    style_ = find_number_styles(records_, free, std::vector<const ColumnSpec*>(free.size()))[*columns_.weight];
  }

  std::optional<std::uint32_t> node(const Row& row, std::size_t column) {
    const std::string_view id = row.cells[column];
    if (id.empty()) return std::nullopt;
    const std::optional<std::uint32_t> found = adds_nodes_ ? nodes_.add(id).first : nodes_.find(id);
    if (!found) unknown_.add(row, id);
    return found;
  }

  float weight(const Row& row) {
    if (!columns_.weight) return 1;
    std::string_view cell = row.cells[*columns_.weight];
    if (style_.has_units) cell = split_unit(cell).number;
    const auto number = parse_number(cell, style_.decimal);
    if (!number) weightless_.add(row, cell);
    if (number && *number < 0) {
      file_.refuse(row.line, fmt::format("the weight '{}' in '{}' is negative", excerpt(cell), name(*columns_.weight)),
                   "Give amounts of 0 or more, or delete that column");
    }
    return static_cast<float>(std::min(number.value_or(1), 1e30));
  }

  void add(const Row& row) {
    const auto source = node(row, columns_.source);
    const auto target = node(row, columns_.target);
    if (row.cells[columns_.source].empty() || row.cells[columns_.target].empty()) {
      one_ended_.add(row, row.cells[row.cells[columns_.source].empty() ? columns_.target : columns_.source]);
    } else if (source && source == target) {
      loops_.add(row, row.cells[columns_.source]);
    } else if (source && target) {
      list_.edges.push_back({*source, *target, weight(row)});
    }
  }

  void report() const {
    const std::size_t lost = list_.source.rows - list_.edges.size() - one_ended_.count - loops_.count;
    if (lost > list_.edges.size()) {
      file_.refuse(fmt::format("most edges lead to nodes that the node table lacks, such as {}", unknown_.first),
                   "Check that both files spell the ids alike, and name the table's id column with --id");
    }
    if (list_.edges.empty())
      file_.refuse("no line links two different nodes", "Give a source and a target on each line");
    const auto warn = [&](std::size_t count, const Tally& tally, std::string_view verb, std::string_view what) {
      if (count > 0)
        file_.warn(ctx_, fmt::format("{} {} {}, first {}", verb, counted(count, "edge"), what, tally.first));
    };
    warn(lost, unknown_, "left out", "to an unknown node");
    warn(one_ended_.count, one_ended_, "left out", "with a blank end");
    warn(loops_.count, loops_, "left out", "from a node to itself");
    warn(weightless_.count, weightless_, "gave a weight of 1 to", "without a number");
    if (!columns_.named && records_.headings()[columns_.source].named) {
      file_.warn(ctx_, fmt::format("no columns are named source and target, so edges run from '{}' to '{}'. If those "
                                   "are nodes, add a header",
                                   name(columns_.source), name(columns_.target)));
    }
    if (!columns_.unused.empty()) {
      file_.warn(ctx_, fmt::format("the edges' {} {} not used{}", quoted_list(columns_.unused),
                                   columns_.unused.size() == 1 ? "is" : "are",
                                   columns_.weight ? "" : "; a column named 'weight' would be"));
    }
  }

  const Context& ctx_;
  InputFile file_;
  Records records_;
  EdgeColumns columns_;
  NumberStyle style_;
  NodeIndex& nodes_;
  bool adds_nodes_;
  EdgeList list_;
  Tally unknown_;
  Tally one_ended_;
  Tally loops_;
  Tally weightless_;
};

}  // namespace

EdgeList read_edges(const std::string& path, const ReadOptions& options, NodeIndex& nodes,
                    std::optional<LinkStyle> known, const Context& ctx) {
  return EdgeReader(path, options, nodes, ctx).read(known);
}

}  // namespace andon::data

namespace andon {

bool is_edge_list(const std::string& path, const ReadOptions& options) {
  std::error_code ignored;
  if (!options.store_of(path) && (path == "-" || !std::filesystem::is_regular_file(path, ignored))) return false;
  const Context quiet;
  const data::InputFile file(path, options, quiet);
  const data::Records records(file, options.encoding, quiet);
  const auto named = std::ranges::count(records.headings(), true, &data::Heading::named);
  if (named < 2 || named > 3) return false;
  const data::EdgeColumns columns(file, records, {});
  // Readings, such as a level 'from' and 'to' or two voltages 'u' and 'v', are no ids.
  const auto holds_ids = [&](const data::StoredRow& row) {
    return std::ranges::all_of(std::array{columns.source, columns.target}, [&](std::size_t column) {
      const std::string_view cell = row.cell(column);
      const bool address = std::ranges::count(cell, '.') == 3;
      return data::all_digits(cell) || address ||
             (!data::parse_number(cell, data::Decimal::either) && !data::parse_stamp(cell));
    });
  };
  return columns.named && columns.unused.empty() && std::ranges::all_of(records.sample(), holds_ids);
}

}  // namespace andon
