// What a run is asked to do, whatever its task and front end.
#pragma once

#include <concepts>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agents/agents.hpp"
#include "agents/llm/options.hpp"
#include "agents/result.hpp"
#include "baseline/roles.hpp"
#include "data/image_set.hpp"
#include "data/reader.hpp"
#include "methods/neural/options.hpp"

namespace andon {

inline constexpr double kUsualFalseAlarmRate = 0.01;

struct SharedBaseline;

/// What was chosen for a like asset.
struct SharedPlans {
  std::string planned_on;
  Kind kind = Kind::table;
  std::vector<Plan> plans;
};

/// Ranges of rows or times, as the user wrote them: see agents/healthy_range.hpp.
struct RowRanges {
  std::vector<std::string> texts;

  RowRanges() = default;
  /// Takes one range, or none for an empty optional.
  template <std::convertible_to<std::optional<std::string>> Text>
  RowRanges(Text text) {
    if (std::optional<std::string> own = std::move(text)) texts.push_back(std::move(*own));
  }
  explicit operator bool() const { return !texts.empty(); }
};

/// What a run on images may also be told. See docs/images.md.
struct PictureOptions {
  std::optional<std::string> bad;  // images of known bad parts
  std::optional<double> escape_rate;
  std::optional<std::string> mask;
  std::optional<double> least_defect;  // in pixels
};

/// What a run on vibration recordings may also be told. See docs/vibration.md.
struct VibrationOptions {
  std::optional<double> sample_rate;  // of tables of samples
  std::optional<double> rpm;
  Params fault_orders;
  Params bearing;
};

/// How rows are cut into cycles. See docs/cycles.md.
struct CycleOptions {
  std::optional<std::string> cycle;
  std::optional<std::string> trigger;
  std::optional<std::string> step;
};

struct RunRequest {
  std::string data;
  /// At most one of these two. With neither, the data may hold faults anywhere.
  std::optional<std::string> test;
  RowRanges healthy;
  RowRanges exclude;  // of DATA, which are not learnt from
  /// Steps to forecast, of the columns `read.targets` or else of all.
  std::optional<std::size_t> forecast;
  std::string task;
  ReadOptions read;
  std::optional<Kind> kind;
  MachineOptions machine;
  PictureOptions pictures;
  VibrationOptions vibration;
  CycleOptions cycles;
  bool expected_values = false;                   // are wanted as a table
  std::shared_ptr<const SharedBaseline> sisters;  // in a fleet
  std::optional<double> false_alarm_rate;         // without one, a saved model keeps its own

  /// Either of these stands in for the Strategist and the Judge.
  std::vector<Plan> plans;
  std::optional<std::string> method;
  Params method_params;
  /// Goes before all of those, if the data proves to be of its kind.
  std::optional<SharedPlans> shared;
  /// The most plans to average; the judge may take fewer. By default 3; 2 for images and cycles; and 1 for a graph,
  /// whose own detector weighs several kinds of evidence.
  std::optional<std::size_t> top;
  /// Of estimated cost. By default a minute, and a minute more for each million rows scored or each twenty images.
  std::optional<double> budget_seconds;

  bool scores_only = false;  // nobody will read why a row scored high, as with a Python estimator

  NeuralOptions neural;
  /// A task that draws heat maps calls this once, for the place to put them. It may be empty.
  std::function<HeatMapSink()> heat_maps;
  /// Is told of each phase as it starts, by PhaseRecord's name for it. It may be empty.
  std::function<void(std::string_view phase)> on_phase;

  Agents agents;
  /// Language models, which go before those agents. They serve one run.
  std::shared_ptr<const ModelAgents> models;
  std::optional<std::filesystem::path> memory;
  /// A folder to which a run with labels adds how its plans did.
  std::optional<std::filesystem::path> experience;
  /// Rewrites a path, or a message that may hold one, before a result shows it. A server hides its own folders so.
  std::function<std::string(std::string)> shown = [](std::string text) { return text; };

  double alarm_rate() const { return false_alarm_rate.value_or(kUsualFalseAlarmRate); }
};

/// Refuses, before any reading, options that are out of range or contradict each other.
void require_consistent(const RunRequest& request);

/// Whether `method` is outside the catalogue, and a language model may write it.
bool asks_for_invention(const RunRequest& request);

}  // namespace andon
