#pragma once

#include "data/image_set.hpp"
#include "methods/neural/options.hpp"
#include "services/llm/chat.hpp"
#include "tasks/inspect/settings.hpp"

namespace andon::inspection {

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

  bool needs_detectors() const {
    return !normal.empty() && (!endpoints || settings.uses(Feature::cascade) || settings.uses(Feature::heat_map));
  }
};

}  // namespace andon::inspection
