// What steers the inspection of one image. See docs/inspect.md.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace andon::inspection {

/// The parts that can be left out. Those from `heat_map` on are not the paper's.
enum class Feature { templates, tools, reflection, calibration, hard_normal, heat_map, cascade, score, box };

inline constexpr std::array<std::string_view, 9> kFeatureNames{
    "templates", "tools", "reflection", "calibration", "hard-normal", "heat-map", "cascade", "score", "box"};

inline constexpr std::array kBeyondThePaper{Feature::heat_map, Feature::cascade, Feature::score, Feature::box};

struct Settings {
  std::string part;  // the paper's class
  std::string task;  // what counts as a defect
  std::size_t top_k = 5;
  std::size_t confirmations = 3;  // the paper's N
  std::size_t most_calls = 12;    // of the Planner, the Reasoner and the Reflector together
  std::size_t most_tools = 5;
  std::set<Feature> without;

  bool uses(Feature feature) const { return !without.contains(feature); }
};

}  // namespace andon::inspection
