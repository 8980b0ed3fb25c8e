// What Andon knows of a machine's good cycles, and how it judges one by that.
#pragma once

#include "engine/curve_detector.hpp"
#include "engine/item_findings.hpp"
#include "tasks/cycles/alignment.hpp"

namespace andon {

/// What the good cycles span.
struct GoodCycles {
  double shortest = 0;  // duration
  double usual = 0;
  std::size_t most_rows = 0;
  std::size_t earliest_last_phase = 0;
  bool has_stray_steps = false;
  std::size_t busy_stretches = 0;  // the most between two cycles in which the machine moves, each a longest cycle long
  std::vector<std::uint64_t> points;  // that each phase is drawn with
  Matrix low;                         // of the drawn points, a row for each sensor
  Matrix high;

  /// Says whether a sensor has a course through the cycle, and more than a level with noise.
  bool moves(std::size_t sensor) const;
  /// Gives a sensor's curve at those points, with NaN in a phase that did not take place.
  std::vector<float> drawn(const Curves& curves, std::size_t sensor) const;
};

struct JudgedCycle {
  JudgedItem item;
  Curves curves;  // empty if the cycle could not be aligned
  std::optional<Feature> feature;
};

struct CycleModel {
  Schema schema;
  Cutting cutting;
  Alignment alignment;
  GoodCycles good;
  CurveDetector detector;
  double false_alarm_rate = 0;

  /// `own` is its detector, or one that was fitted without the cycle.
  JudgedCycle judge(const Cycle& cycle, const CurveDetector& own, const Context& ctx) const;
  /// Says whether rows outside any cycle move as those within one do, or have no readings to show that they do not.
  bool is_busy(const Cycle& outside) const;
  /// Says whether each sensor that moves has come to where it is at the end of good cycles.
  bool ends_as_usual(const Curves& curves) const;
  /// Gives words such as "mean of 'Force' from 25% to 33% of the cycle".
  std::string name_of(const Feature& feature) const;
  std::string unit_of(const Feature& feature) const;
};

double duration_of(const Curves& curves);
std::size_t last_phase_of(const Curves& curves);
/// `is_kept` says which of the curves to go by.
GoodCycles describe_good(std::span<const Curves> cycles, const std::vector<bool>& is_kept);

std::string serialise(const CycleModel& model);
CycleModel cycle_model_in(const Reader& in);

}  // namespace andon
