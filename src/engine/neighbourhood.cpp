#include "engine/neighbourhood.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostShown = 20;
constexpr double kLeastContrast = 1;  // deviations; also what another level of a category counts for

std::optional<Deviation> largest_contrast(std::size_t node, const Graph& graph, const Table& nodes,
                                          const NodeFeatures& features) {
  std::optional<Deviation> largest;
  double to_beat = 0;
  const std::size_t first = features.list().size();
  for (std::size_t column = first; column < nodes.values.size(); ++column) {
    const std::vector<double>& values = nodes.values[column];
    std::vector<double> around;
    for (const std::uint32_t other : graph.neighbours(node)) {
      if (!std::isnan(values[other])) around.push_back(values[other]);
    }
    if (around.empty() || std::isnan(values[node])) continue;
    const bool category = nodes.schema.columns[column].type == ColumnType::category;
    const Deviation found{{column},
                          values[node],
                          category ? commonest(around) : quantile(around, 0.5),
                          std::ranges::min(around),
                          std::ranges::max(around)};
    const double nearest = std::clamp(found.actual, found.low, found.high);
    double contrast =
        std::abs(features.standardised(column - first, found.actual) - features.standardised(column - first, nearest));
    if (category && std::ranges::count(around, found.actual) == 0) contrast = kLeastContrast;
    if (contrast < kLeastContrast || contrast <= to_beat) continue;
    to_beat = contrast;
    largest = found;
  }
  return largest;
}

}  // namespace

Neighbourhood neighbourhood_of(std::size_t node, const Graph& graph, const Table& nodes, const NodeFeatures& features,
                               const std::vector<bool>& alarms) {
  std::vector<std::size_t> links(graph.degree(node));
  std::iota(links.begin(), links.end(), graph.offsets[node]);
  std::ranges::stable_sort(links, std::greater{}, [&](std::size_t at) {
    return std::pair<bool, float>(alarms[graph.ends[at]], graph.weights[at]);
  });
  links.resize(std::min(links.size(), kMostShown));

  Neighbourhood result{.degree = graph.degree(node), .contrast = largest_contrast(node, graph, nodes, features)};
  for (std::size_t i = 0; i < links.size(); ++i) {
    const std::uint32_t other = graph.ends[links[i]];
    result.shown.push_back({nodes.ids[other], alarms[other], graph.ways[links[i]], graph.weights[links[i]]});
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (std::ranges::binary_search(graph.neighbours(other), graph.ends[links[earlier]]))
        result.linked.emplace_back(earlier, i);
    }
  }
  return result;
}

}  // namespace andon
