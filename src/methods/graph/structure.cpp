#include "methods/graph/structure.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr std::size_t kGrain = 1024;
constexpr double kDamping = 0.85;
constexpr double kSettledChange = 1e-6;  // mean change of a rank
constexpr double kLawScatter = 0.25;     // of a large count of triangles about its power law
constexpr int kMostGraphSweeps = 100;
constexpr std::size_t kSourceGroups = 8;  // summed in order, so that threads do not change the rounding

/// Each link at its end with fewer links only, which leaves no node more than the root of twice their number.
Graph towards_hubs(const Graph& graph) {
  Graph forward;
  forward.ends.reserve(graph.links());
  for (std::uint32_t node = 0; node < graph.nodes(); ++node) {
    std::ranges::copy_if(graph.neighbours(node), std::back_inserter(forward.ends), [&](std::uint32_t other) {
      return std::pair(graph.degree(node), node) < std::pair(graph.degree(other), other);
    });
    forward.offsets.push_back(forward.ends.size());
  }
  return forward;
}

struct PathSums {
  double between = 0;
  float distance = 0;
  float reached = 0;
};

/// Brandes's algorithm with linear scaling (Geisberger et al., 2008): a path counts for less near its source, or else
/// the neighbours of the sampled sources would stand out.
class PathCounter {
 public:
  explicit PathCounter(const Graph& graph) : graph_(graph), depths_(graph.nodes()), visits_(graph.nodes()) {}

  void add(std::uint32_t source, std::span<PathSums> sums) {
    search(source);
    for (std::size_t at = order_.size(); at-- > 1;) {
      const std::uint32_t node = order_[at];
      const double depth = depths_[node];
      double beyond = 0;
      for (const std::uint32_t next : graph_.neighbours(node)) {
        if (depths_[next] == depths_[node] + 1) beyond += visits_[next].credit;
      }
      visits_[node].credit = 1 / (depth * visits_[node].paths) + beyond;
      sums[node].between += depth * visits_[node].paths * beyond;
      sums[node].distance += static_cast<float>(depth);
      ++sums[node].reached;
    }
  }

 private:
  static constexpr std::uint32_t kUnseen = UINT32_MAX;
  static constexpr double kMostPaths = 1e290;  // a large grid has more than a double holds

  struct Visit {
    double paths = 0;
    double credit = 0;  // per path to here, of the targets here and beyond
  };

  void search(std::uint32_t source) {
    std::ranges::fill(depths_, kUnseen);
    order_ = {source};
    depths_[source] = 0;
    for (std::size_t at = 0; at < order_.size(); ++at) {
      const std::uint32_t node = order_[at];
      double paths = node == source ? 1 : 0;
      for (const std::uint32_t other : graph_.neighbours(node)) {
        if (depths_[other] == kUnseen) {
          depths_[other] = depths_[node] + 1;
          order_.push_back(other);
        } else if (depths_[other] < depths_[node]) {
          paths += visits_[other].paths;
        }
      }
      visits_[node].paths = std::min(paths, kMostPaths);
    }
  }

  const Graph& graph_;
  std::vector<std::uint32_t> depths_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> order_;
};

}  // namespace

std::vector<double> triangles(const Graph& graph, const Context& ctx) {
  const Graph forward = towards_hubs(graph);
  std::vector<std::atomic<std::uint64_t>> counts(graph.nodes());
  parallel_blocks(ctx, graph.nodes(), kGrain / 16, [&](std::size_t begin, std::size_t end) {
    std::vector<std::uint32_t> shared;
    for (std::size_t node = begin; node < end; ++node) {
      for (const std::uint32_t other : forward.neighbours(node)) {
        shared.clear();
        std::ranges::set_intersection(forward.neighbours(node), forward.neighbours(other), std::back_inserter(shared));
        if (shared.empty()) continue;
        counts[node] += shared.size();
        counts[other] += shared.size();
        for (const std::uint32_t third : shared) ++counts[third];
      }
    }
  });
  return {counts.begin(), counts.end()};
}

std::vector<double> triangle_surpluses(const Graph& graph, std::span<const double> triangles) {
  std::vector<std::size_t> nodes;  // that could have a triangle
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t node = 0; node < graph.nodes(); ++node) {
    if (graph.degree(node) < 2) continue;
    nodes.push_back(node);
    xs.push_back(std::log(graph.degree(node)));
    ys.push_back(std::log1p(triangles[node]));
  }
  std::vector<double> surpluses(graph.nodes());
  if (nodes.empty()) return surpluses;
  const Moments x = moments(xs);
  const Moments y = moments(ys);
  double slope = 0;
  for (std::size_t i = 0; i < nodes.size() && x.deviation > 0; ++i)
    slope += (xs[i] - x.mean) * (ys[i] - y.mean) / (x.deviation * x.deviation * static_cast<double>(nodes.size()));
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    // In single precision, so that the order of the sums cannot tip a whole number.
    const double usual = static_cast<float>(std::exp(std::max(0.0, y.mean + slope * (xs[i] - x.mean)))) - 1.0;
    const double deviation = std::hypot(std::sqrt(usual + 1), kLawScatter * usual);
    surpluses[nodes[i]] = std::max(0.0, std::floor((triangles[nodes[i]] - usual) / deviation) - 1);
  }
  return surpluses;
}

// Batagelj and Zaversnik (2003), with buckets that keep a node's stale entries.
std::vector<double> core_numbers(const Graph& graph) {
  std::vector<std::uint32_t> left(graph.nodes());
  std::vector<std::vector<std::uint32_t>> buckets;
  for (std::uint32_t node = 0; node < graph.nodes(); ++node) {
    left[node] = static_cast<std::uint32_t>(graph.degree(node));
    buckets.resize(std::max<std::size_t>(buckets.size(), left[node] + 1));
    buckets[left[node]].push_back(node);
  }
  for (std::uint32_t core = 0; core < buckets.size(); ++core) {
    while (!buckets[core].empty()) {
      const std::uint32_t node = buckets[core].back();
      buckets[core].pop_back();
      if (left[node] != core) continue;
      for (const std::uint32_t other : graph.neighbours(node)) {
        if (left[other] > core) buckets[--left[other]].push_back(other);
      }
    }
  }
  return {left.begin(), left.end()};
}

std::vector<double> page_ranks(const Graph& graph, const Context& ctx) {
  const auto nodes = static_cast<double>(graph.nodes());
  std::vector<double> exits(graph.nodes());
  for (std::size_t node = 0; node < graph.nodes(); ++node) {
    for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at)
      exits[node] += graph.ways[at] & Graph::kOut;
  }
  std::vector<double> ranks(graph.nodes(), 1);
  std::vector<double> next(graph.nodes());
  std::vector<float> shares(graph.nodes());
  for (int sweep = 0; sweep < kMostGraphSweeps; ++sweep) {
    double stranded = 0;
    for (std::size_t node = 0; node < graph.nodes(); ++node) {
      shares[node] = exits[node] > 0 ? static_cast<float>(ranks[node] / exits[node]) : 0;
      stranded += exits[node] > 0 ? 0 : ranks[node];
    }
    parallel_blocks(ctx, graph.nodes(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t node = begin; node < end; ++node) {
        double received = stranded / nodes;
        for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
          if ((graph.ways[at] & Graph::kIn) != 0) received += shares[graph.ends[at]];
        }
        next[node] = 1 - kDamping + kDamping * received;
      }
    });
    const double change = std::transform_reduce(ranks.begin(), ranks.end(), next.begin(), 0.0, std::plus{},
                                                [](double a, double b) { return std::abs(a - b); });
    ranks.swap(next);
    if (change < kSettledChange * nodes) break;
  }
  return ranks;
}

Centralities centralities(const Graph& graph, std::span<const std::uint32_t> sources, const Context& ctx) {
  std::vector<std::vector<PathSums>> groups(std::min(kSourceGroups, sources.size()));
  parallel_each(ctx, groups.size(), [&](std::size_t group) {
    groups[group].resize(graph.nodes());
    PathCounter counter(graph);
    for (std::size_t s = group; s < sources.size(); s += groups.size()) {
      ctx.throw_if_cancelled();
      counter.add(sources[s], groups[group]);
    }
  });

  std::vector<double> others(graph.nodes(), static_cast<double>(sources.size()));
  for (const std::uint32_t source : sources) --others[source];
  Centralities result{std::vector<double>(graph.nodes()), std::vector<double>(graph.nodes())};
  for (std::size_t node = 0; node < graph.nodes(); ++node) {
    double between = 0;
    double distance = 0;
    double reached = 0;
    for (const std::vector<PathSums>& group : groups) {
      between += group[node].between;
      distance += group[node].distance;
      reached += group[node].reached;
    }
    if (reached == 0) continue;
    // A path's two directions count for 1 together.
    if (between > 0) result.betweenness[node] = 2 * between / (others[node] * (static_cast<double>(graph.nodes()) - 2));
    result.closeness[node] = reached / others[node] * reached / distance;
  }
  return result;
}

}  // namespace andon::methods
