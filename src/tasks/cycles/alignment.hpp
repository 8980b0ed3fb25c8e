// Turns cycles of unequal length into curves whose phases correspond.
#pragma once

#include "methods/curve/curve_features.hpp"
#include "tasks/cycles/cutting.hpp"

namespace andon {

struct CycleSensor {
  std::size_t column = 0;
  bool is_total = false;    // it never falls, and so is measured from each cycle's start
  double filled_share = 1;  // of a usual cycle's rows
  double centre = 0;
  double range = 1;
  double longest_gap = 0;       // in rows, but for rare cycles
  bool may_stand_still = true;  // throughout a good cycle
};

/// Phases are the steps where there are any. Otherwise cycles of one length have a single phase, and those of several
/// lengths are warped onto a reference cycle, whose equal parts are the phases.
struct Alignment {
  enum class Timing { rows, dates, column };

  std::vector<CycleSensor> sensors;
  Timing timing = Timing::rows;
  std::size_t clock_column = 0;
  double row_time = 1;  // the usual time between two rows, in the unit of the durations
  std::optional<std::size_t> step_column;
  std::vector<double> steps;  // in their order
  Matrix reference;           // scaled, a row for each sensor; it may be empty

  std::size_t phases() const;
  CurveShape shape() const;
  /// Gives the first sensor that has too few readings in the cycle.
  std::optional<std::size_t> missing_sensor(const Cycle& cycle) const;
  /// Gives the first sensor that stands still throughout, as it does in no good cycle.
  std::optional<std::size_t> stuck_sensor(const Cycle& cycle) const;
  /// Says whether the cycle has the times that its durations are measured by.
  bool is_timed(const Cycle& cycle) const;
  /// Needs a cycle that is timed, and misses no sensor.
  Curves curves_of(const Cycle& cycle) const;
  /// Gives the first row whose step is not where it belongs.
  std::optional<std::size_t> stray_step(const Cycle& cycle) const;

  void save(Writer out) const;
  static Alignment load(const Reader& in, const Schema& schema);
};

/// Adds the columns that are of no use to `unused`. Throws ErrorCode::bad_data if no sensor is left.
Alignment learn_alignment(std::span<const Cycle> cycles, const Schema& schema, const Cutting& cutting,
                          const RunRequest& request, std::vector<UnusedColumn>& unused);

/// The cheapest monotone match of two curves (Sakoe and Chiba, 1978), which have a row for each channel. For each of
/// the reference's samples, it gives the first of the other curve's that is matched to it.
std::vector<std::size_t> warp_path(MatrixView reference, MatrixView curves);

}  // namespace andon
