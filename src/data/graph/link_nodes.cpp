#include <algorithm>
#include <numeric>
#include <utility>

#include "data/graph.hpp"

namespace andon {
namespace {

constexpr double kMirrored = 0.95;  // of the links: listed both ways, as an undirected list often is
constexpr double kRepeated = 0.05;  // of the links: more are a log of events, and fewer are slips
constexpr double kHeaviest = 1e30;

struct HalfEdge {
  std::uint32_t end;
  float weight;
  Graph::Way way;

  auto operator<=>(const HalfEdge&) const = default;
};

/// A program that lists each undirected link once puts the lesser id first, as a number or as text.
bool follows_id_order(std::span<const Edge> edges, std::span<const std::string> ids) {
  const auto one_way = [&](auto less) {
    const auto rises = [&](const Edge& edge) { return less(ids[edge.source], ids[edge.target]); };
    return std::ranges::all_of(edges, rises) || std::ranges::none_of(edges, rises);
  };
  return one_way(std::less{}) || one_way([](const std::string& a, const std::string& b) {
           return a.size() != b.size() ? a.size() < b.size() : a < b;
         });
}

/// Each edge at both its ends, sorted; `offsets` receives where each node's begin.
std::vector<HalfEdge> half_edges(std::span<const Edge> edges, std::vector<std::size_t>& offsets, const Context& ctx) {
  for (const Edge& edge : edges) {
    ++offsets[edge.source];
    ++offsets[edge.target];
  }
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<HalfEdge> halves(2 * edges.size());
  for (const Edge& edge : edges) {
    halves[--offsets[edge.source]] = {edge.target, edge.weight, Graph::kOut};
    halves[--offsets[edge.target]] = {edge.source, edge.weight, Graph::kIn};
  }
  parallel_blocks(ctx, offsets.size() - 1, 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t node = begin; node < end; ++node) {
      std::sort(halves.data() + offsets[node], halves.data() + offsets[node + 1]);
    }
  });
  return halves;
}

/// The edges between two nodes, as one of them sees them.
struct Bundle {
  std::uint32_t end = 0;
  std::size_t edges = 0;
  std::uint8_t ways = 0;
  double out = 0;
  double in = 0;

  bool mirrored() const { return ways == (Graph::kOut | Graph::kIn); }
};

template <class Visit>
void for_each_bundle(std::span<const HalfEdge> halves, std::span<const std::size_t> offsets, Visit visit) {
  for (std::size_t node = 0; node + 1 < offsets.size(); ++node) {
    for (std::size_t at = offsets[node]; at < offsets[node + 1];) {
      Bundle bundle{halves[at].end};
      for (; at < offsets[node + 1] && halves[at].end == bundle.end; ++at, ++bundle.edges) {
        bundle.ways |= halves[at].way;
        (halves[at].way == Graph::kOut ? bundle.out : bundle.in) += halves[at].weight;
      }
      visit(node, bundle);
    }
  }
}

}  // namespace

Graph link_nodes(std::vector<Edge> edges, std::span<const std::string> ids, bool weight_column,
                 std::optional<LinkStyle> known, const Context& ctx) {
  const bool ordered = follows_id_order(edges, ids);
  std::vector<std::size_t> offsets(ids.size() + 1);
  const std::vector<HalfEdge> halves = half_edges(std::exchange(edges, {}), offsets, ctx);

  std::size_t bundles = 0;
  double mirrored = 0;
  double repeated = 0;
  for_each_bundle(halves, offsets, [&](std::size_t /*node*/, const Bundle& bundle) {
    ++bundles;
    mirrored += bundle.mirrored() ? 1 : 0;
    repeated += bundle.edges > (bundle.mirrored() ? 2 : 1) ? 1 : 0;
  });
  const bool is_log = repeated > kRepeated * static_cast<double>(bundles);
  const bool directed = !ordered && mirrored < kMirrored * static_cast<double>(bundles);
  Graph graph{.style = known.value_or(LinkStyle{directed, weight_column || is_log, weight_column}),
              .offsets = std::vector<std::size_t>(offsets.size())};
  graph.ends.reserve(bundles);
  graph.weights.reserve(bundles);
  graph.ways.reserve(bundles);
  for_each_bundle(halves, offsets, [&](std::size_t node, const Bundle& bundle) {
    const double weight = graph.style.directed ? bundle.out + bundle.in : std::max(bundle.out, bundle.in);
    ++graph.offsets[node + 1];
    graph.ends.push_back(bundle.end);
    graph.weights.push_back(static_cast<float>(std::min(weight, kHeaviest)));
    graph.ways.push_back(graph.style.directed ? bundle.ways : Graph::kOut | Graph::kIn);
  });
  std::inclusive_scan(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  return graph;
}

}  // namespace andon
