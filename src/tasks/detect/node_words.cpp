#include "tasks/detect/node_words.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "engine/detector_model.hpp"
#include "report/findings.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kMostOddities = 3;
constexpr double kNotable = 0.15;  // of the leading column's blame

struct Meaning {
  std::string_view low;
  std::string_view high;
};

constexpr Meaning kContrastMeaning{"it is very like its neighbours", "it is unlike its neighbours"};

/// By NodeFeature.
constexpr std::array<Meaning, 17> kMeanings{{
    {"it has few links", "it has many links"},
    {"its neighbours seldom link to each other", "many of its neighbours link to each other"},
    {"its neighbours seldom link to each other", "its neighbours form a tight group"},
    {"it is the centre of a star", "it and its neighbours are nearly all linked"},
    {"it lies on the fringe", "it belongs to a densely linked group"},
    {"little leads to it", "much of the network leads to it"},
    {"few routes pass through it", "it is a bridge that many routes cross"},
    {"it is far from the rest, or cut off", "it is close to everything"},
    {"its neighbours have few links", "its neighbours are hubs"},
    {"few nodes link to it", "many nodes link to it"},
    {"it links to few nodes", "it links to many nodes"},
    {"its links carry little", "its links carry much"},
    {"its links are all light", "one of its links is very heavy"},
    kContrastMeaning,
    kContrastMeaning,
    {"its neighbours seldom link to each other", "its neighbours link to each other more than their number explains"},
    kContrastMeaning,
}};

bool is_contrast(NodeFeature feature) {
  using enum NodeFeature;
  return feature == distance || feature == disagreement || feature == relative_distance;
}

std::string stated(const Comparison& values, const ColumnSpec& column) {
  return fmt::format("its {} is {}", shortened(column.name), values.actual);
}

std::string against_neighbours(const Deviation& contrast, const ColumnSpec& column) {
  const Comparison values = compare(contrast, column);
  return fmt::format("it is unlike its neighbours: {}, where they {}", stated(values, column),
                     values.range.empty() ? "mostly have " + values.expected : "have " + values.range);
}

/// Against the whole graph: a node's statistics hang together, so the nodes most like it are odd in the same way.
std::string against_all(const RunResult& result, Deviation deviation) {
  const std::size_t index = deviation.blame.column;
  const ColumnProfile& profile = result.profile.columns[index];
  const ColumnSpec& column = result.scored.schema.columns[index];
  deviation.low = profile.band_low;
  deviation.high = profile.band_high;
  const Comparison values = compare(deviation, column);
  if (values.range.empty()) return stated(values, column) + ", which is rare";
  const bool high = deviation.actual > profile.median;
  const bool inside = deviation.actual >= deviation.low && deviation.actual <= deviation.high;
  std::string fact =
      fmt::format("{}, {} {}", stated(values, column),
                  inside ? fmt::format("at the {} end of the {}", high ? "high" : "low", normal_word(result))
                         : fmt::format("where {} nodes have", normal_word(result)),
                  values.range);
  const std::vector<NodeFeature>& features = result.model->nodes->list();
  if (index >= features.size()) return fact;
  const auto feature = static_cast<std::size_t>(features[index]);
  return fmt::format("{}: {}", high ? kMeanings[feature].high : kMeanings[feature].low, fact);
}

}  // namespace

std::vector<std::string> node_oddities(const RunResult& result, std::size_t rank) {
  const std::vector<Deviation>& deviations = result.top_rows[rank].deviations;
  const Neighbourhood& around = result.neighbourhoods[rank];
  const std::vector<NodeFeature>& features = result.model->nodes->list();
  std::vector<std::string> oddities;
  bool contrasted = false;
  if (around.degree == 0) oddities.emplace_back("it has no links");
  for (const Deviation& deviation : deviations) {
    const std::size_t column = deviation.blame.column;
    if (oddities.size() == kMostOddities || deviation.blame.share < kNotable * deviations[0].blame.share) break;
    if (std::isnan(deviation.actual) || (around.degree == 0 && column < features.size())) continue;
    const bool contrasts = column < features.size() && is_contrast(features[column]);
    if (contrasts && std::exchange(contrasted, true)) continue;
    oddities.push_back(
        contrasts && around.contrast
            ? against_neighbours(*around.contrast, result.scored.schema.columns[around.contrast->blame.column])
            : against_all(result, deviation));
  }
  return oddities;
}

}  // namespace andon::report
