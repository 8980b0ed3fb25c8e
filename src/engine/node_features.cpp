#include "engine/node_features.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "methods/graph/structure.hpp"
#include "methods/graph/surroundings.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using Column = std::vector<double>;

constexpr auto kNames = std::to_array<std::string_view>(
    {"degree", "triangle count", "clustering", "ego-net density", "core number", "PageRank", "betweenness", "closeness",
     "neighbours' degree", "in-degree", "out-degree", "total weight", "heaviest link", "distance from neighbours",
     "disagreement with neighbours", "triangle surplus", "relative distance from neighbours"});

constexpr double kSearchedLinks = 1.6e8;  // over all sampled sources
constexpr double kLeastSources = 16;
constexpr double kMostSources = 512;
constexpr double kLeastDistance = 0.01;  // deviations; a ratio of smaller ones is noise
constexpr double kMostDeviations = 1e6;

/// Chosen by their ids, so that the order of the rows does not matter.
std::vector<std::uint32_t> sampled_sources(const GraphData& data) {
  std::vector<std::pair<double, std::uint32_t>> lots(data.graph.nodes());
  for (std::uint32_t node = 0; node < lots.size(); ++node) {
    std::uint64_t digest = 0;
    for (const unsigned char byte : fold(data.nodes.ids[node])) digest = digest * 0x100000001B3U + byte;
    lots[node] = {Random(digest).uniform(), node};
  }
  const double affordable = kSearchedLinks / static_cast<double>(data.graph.links() + data.graph.nodes());
  std::vector<std::uint32_t> sources(
      std::min(lots.size(), static_cast<std::size_t>(std::clamp(affordable, kLeastSources, kMostSources))));
  std::ranges::partial_sort(lots, lots.begin() + std::ssize(sources));
  for (std::size_t s = 0; s < sources.size(); ++s) sources[s] = lots[s].second;
  return sources;
}

/// One column for every NodeFeature.
class Statistics {
 public:
  Column& operator[](NodeFeature feature) { return columns_[static_cast<std::size_t>(feature)]; }

 private:
  std::array<Column, kNames.size()> columns_;
};

void measure_links(const GraphData& data, Statistics& all, const Context& ctx) {
  using enum NodeFeature;
  const Graph& graph = data.graph;
  all[triangles] = methods::triangles(graph, ctx);
  all[surplus_triangles] = methods::triangle_surpluses(graph, all[triangles]);
  all[core_number] = methods::core_numbers(graph);
  all[page_rank] = methods::page_ranks(graph, ctx);
  methods::Centralities central = methods::centralities(graph, sampled_sources(data), ctx);
  all[betweenness] = std::move(central.betweenness);
  all[closeness] = std::move(central.closeness);
  for (const NodeFeature feature :
       {degree, clustering, ego_density, neighbour_degree, in_degree, out_degree, total_weight, heaviest_link}) {
    all[feature].resize(graph.nodes());
  }
  parallel_blocks(ctx, graph.nodes(), 4096, [&](std::size_t begin, std::size_t end) {
    for (std::size_t node = begin; node < end; ++node) {
      const double links = all[degree][node] = static_cast<double>(graph.degree(node));
      all[clustering][node] = 2 * all[triangles][node] / std::max(links * (links - 1), 1.0);
      all[ego_density][node] = 2 * (all[triangles][node] + links) / std::max(links * (links + 1), 1.0);
      for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
        all[neighbour_degree][node] += static_cast<double>(graph.degree(graph.ends[at]));
        all[in_degree][node] += (graph.ways[at] & Graph::kIn) != 0 ? 1 : 0;
        all[out_degree][node] += (graph.ways[at] & Graph::kOut) != 0 ? 1 : 0;
        all[total_weight][node] += graph.weights[at];
        all[heaviest_link][node] = std::max<double>(all[heaviest_link][node], graph.weights[at]);
      }
      all[neighbour_degree][node] /= std::max(links, 1.0);
    }
  });
}

/// Numbers are standardised. A category counts as a unit vector per level.
class AttributeSpace {
 public:
  AttributeSpace(const NodeFeatures& features, const Table& nodes)
      : numbers_(nodes.rows(), nodes.values.size()), squares_(nodes.rows()) {
    for (std::size_t j = 0; j < nodes.values.size(); ++j) {
      if (nodes.schema.columns[j].type == ColumnType::category) categories_.push_back(&nodes.values[j]);
      for (std::size_t i = 0; i < nodes.rows(); ++i) numbers_(i, j) = features.standardised(j, nodes.values[j][i]);
    }
    for (std::size_t i = 0; i < nodes.rows(); ++i) squares_[i] = dot(i, i);
  }

  /// The root mean square of the differences, and 1 less the cosine.
  std::pair<double, double> compare(std::size_t a, std::size_t b) const {
    const double product = dot(a, b);
    const double apart = std::max(0.0, squares_[a] + squares_[b] - 2 * product);
    const double lengths = std::sqrt(squares_[a] * squares_[b]);
    return {std::sqrt(apart / static_cast<double>(numbers_.cols())), lengths > 0 ? 1 - product / lengths : 1};
  }

 private:
  double dot(std::size_t a, std::size_t b) const {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < numbers_.cols(); ++j) sum += static_cast<double>(numbers_(a, j)) * numbers_(b, j);
    for (const Column* levels : categories_) sum += (*levels)[a] == (*levels)[b] ? 1 : 0;
    return sum;
  }

  Matrix numbers_;
  std::vector<const Column*> categories_;
  Column squares_;
};

/// Means over the neighbours, so gaps for a node without any.
void measure_contrasts(const AttributeSpace& space, const Graph& graph, Statistics& all, const Context& ctx) {
  Column& distances = all[NodeFeature::distance] = Column(graph.nodes(), NAN);
  Column& disagreements = all[NodeFeature::disagreement] = distances;
  parallel_blocks(ctx, graph.nodes(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t node = begin; node < end; ++node) {
      if (graph.degree(node) == 0) continue;
      distances[node] = disagreements[node] = 0;
      for (const std::uint32_t other : graph.neighbours(node)) {
        const auto [distance, disagreement] = space.compare(node, other);
        distances[node] += distance / static_cast<double>(graph.degree(node));
        disagreements[node] += disagreement / static_cast<double>(graph.degree(node));
      }
    }
  });
}

/// It is high at a node that differs from neighbours which agree, and ordinary where all around differ as much.
void measure_relative_distances(const Graph& graph, Statistics& all) {
  const Column& distances = all[NodeFeature::distance];
  Column& ratios = all[NodeFeature::relative_distance] = Column(graph.nodes(), NAN);
  for (std::size_t node = 0; node < graph.nodes(); ++node) {
    if (graph.degree(node) == 0) continue;
    double around = 0;
    for (const std::uint32_t other : graph.neighbours(node))
      around += distances[other] / static_cast<double>(graph.degree(node));
    ratios[node] = (distances[node] + kLeastDistance) / (around + kLeastDistance);
  }
}

/// To five digits, so that nodes which are placed alike tie, whatever the order of the sums.
void round_off(Column& column) {
  for (double& value : column) {
    if (!(value > 0) || value == std::floor(value)) continue;
    const double unit = std::exp2(std::max(std::ilogb(value), -200) - 16);
    value = std::round(value / unit) * unit;
  }
}

}  // namespace

NodeFeatures::NodeFeatures(const GraphData& data) : known_{data.nodes.schema, data.graph.style} {
  for (std::size_t j = 0; j < data.nodes.values.size(); ++j) {
    const auto [mean, deviation] = moments(readings(data.nodes.values[j]));
    const bool varies = known_.nodes.columns[j].type != ColumnType::category && std::isnormal(deviation);
    centres_.push_back(varies ? mean : 0);
    factors_.push_back(varies ? 1 / deviation : 0);
  }
  choose_features();
}

NodeFeatures::NodeFeatures(const Reader& in, const Schema& schema)
    : known_{schema, {in.count("directed") > 0, in.count("weighted") > 0, in.count("weight_column") > 0}},
      has_surpluses_(in.has("surpluses") && in.count("surpluses") > 0),
      centres_(in.array<double>("centres")),
      factors_(in.array<double>("factors", centres_.size())) {
  choose_features();
  std::vector<ColumnSpec>& columns = known_.nodes.columns;
  Reader::require(columns.size() == features_.size() + centres_.size(), "centres");
  columns.erase(columns.begin(), columns.begin() + std::ssize(features_));
}

void NodeFeatures::save(Writer out) const {
  out.count("directed", known_.style.directed ? 1 : 0);
  out.count("weighted", known_.style.weighted ? 1 : 0);
  out.count("weight_column", known_.style.weight_column ? 1 : 0);
  out.count("surpluses", has_surpluses_ ? 1 : 0);
  out.array("centres", centres_);
  out.array("factors", factors_);
}

void NodeFeatures::choose_features() {
  using enum NodeFeature;
  features_ = {degree,    triangles,   clustering, ego_density,     core_number,
               page_rank, betweenness, closeness,  neighbour_degree};
  if (known_.style.directed) features_.insert(features_.end(), {in_degree, out_degree});
  if (known_.style.weighted) features_.insert(features_.end(), {total_weight, heaviest_link});
  if (!centres_.empty()) features_.insert(features_.end(), {distance, disagreement});
  if (has_surpluses_) features_.push_back(surplus_triangles);
  if (has_surpluses_ && !centres_.empty()) features_.push_back(relative_distance);
}

GraphColumns NodeFeatures::columns(const std::function<bool(std::size_t)>& is_used) const {
  GraphColumns counts;
  for (std::size_t j = 0; j < features_.size(); ++j) {
    if (!is_used(j)) continue;
    if (features_[j] < NodeFeature::distance) {
      ++counts.links;
    } else {
      ++(features_[j] < NodeFeature::surplus_triangles ? counts.contrasts : counts.surpluses);
    }
  }
  return counts;
}

Matrix NodeFeatures::signals_of(const Table& described) const {
  Matrix signals(described.rows(), described.values.size());
  for (std::size_t j = 0; j < signals.cols(); ++j) {
    for (std::size_t i = 0; i < signals.rows(); ++i) {
      const double value = described.values[j][i];
      if (std::isnan(value)) continue;
      signals(i, j) = j < features_.size() ? std::log1p(static_cast<float>(std::min(value, 1e30)))
                                           : standardised(j - features_.size(), value);
    }
  }
  return signals;
}

float NodeFeatures::standardised(std::size_t attribute, double value) const {
  const double deviations = (value - centres_[attribute]) * factors_[attribute];
  return std::isnan(deviations) ? 0 : static_cast<float>(std::clamp(deviations, -kMostDeviations, kMostDeviations));
}

GraphData NodeFeatures::read(const std::string& path, const ReadOptions& options, const Context& ctx) const {
  GraphData data = read_graph(path, options, &known_, ctx);
  add_to(data, ctx);
  return data;
}

void NodeFeatures::add_to(GraphData& data, const Context& ctx) const {
  ctx.progress("Measuring the graph");
  Table& table = data.nodes;
  Statistics all;
  measure_links(data, all, ctx);
  if (!centres_.empty()) {
    measure_contrasts(AttributeSpace(*this, table), data.graph, all, ctx);
    measure_relative_distances(data.graph, all);
  }

  std::set<std::string> taken;
  for (const ColumnSpec& column : table.schema.columns) taken.insert(fold(column.name));
  for (std::ptrdiff_t at = 0; const NodeFeature feature : features_) {
    std::string name(kNames[static_cast<std::size_t>(feature)]);
    while (taken.contains(fold(name))) name += " (graph)";
    round_off(all[feature]);
    table.schema.columns.insert(table.schema.columns.begin() + at, {.name = name});
    table.values.insert(table.values.begin() + at++, std::move(all[feature]));
  }
  for (Source& source : data.sources) source.gap_markers.insert(source.gap_markers.begin(), features_.size(), {});
  table.surroundings = std::make_shared<const Surroundings>(std::exchange(data.graph, {}), signals_of(table));
}

}  // namespace andon
