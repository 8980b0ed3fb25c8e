#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/request.hpp"
#include "data/image_set.hpp"
#include "methods/neural/options.hpp"
#include "services/llm/chat.hpp"

namespace andon::inspection {

// What steers the inspection of one image. See docs/inspect.md.

/// The parts that can be left out. Those from `heat_map` on are not the paper's.
enum class Feature { templates, tools, reflection, calibration, hard_normal, heat_map, cascade, score, box, trial };

inline constexpr std::array<std::string_view, 10> kFeatureNames{
    "templates", "tools", "reflection", "calibration", "hard-normal", "heat-map", "cascade", "score", "box", "trial"};

inline constexpr std::array kBeyondThePaper{Feature::heat_map, Feature::cascade, Feature::score, Feature::box,
                                            Feature::trial};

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

struct Endpoints {
  Endpoint vision;
  Endpoint text;                       // for calls without an image
  std::optional<Endpoint> embeddings;  // instead of the native encoder
};

/// A text or path that is empty was not given.
struct Request {
  Settings settings;
  std::vector<std::string> images;  // files and folders
  std::string normal;
  PictureOptions pictures;  // for the detectors
  std::string examples;
  std::string rules;
  std::string candidates;
  std::optional<Endpoints> endpoints;
  std::string prompts;
  std::size_t token_cap = SIZE_MAX / 2;
  std::size_t concurrency = 4;
  double false_alarm_rate = 0.01;
  NeuralOptions neural;
  std::optional<std::filesystem::path> store;  // of candidates and calibrations
  std::filesystem::path answer_log;
  HeatMapSink heat_maps;  // these two may be empty
  HeatMapSink views;

  /// Says whether Andon has only the images and the name of the part.
  bool is_unaided() const { return normal.empty() && !endpoints; }
  bool needs_detectors() const {
    return !normal.empty() && (!endpoints || settings.uses(Feature::cascade) || settings.uses(Feature::heat_map));
  }
};

}  // namespace andon::inspection
