// What a machine's sensors should read, given what it is doing. See docs/expected-values.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>

#include "baseline/expectations.hpp"
#include "baseline/regression.hpp"
#include "baseline/shift_limits.hpp"
#include "baseline/stops.hpp"

namespace andon {

/// The expected values of a running machine, and the limits on lasting shifts from them.
struct ExpectedValues {
  ContextTerms terms;
  std::vector<Sensor> sensors;
  AffineMap regression;
  /// From the terms' excess to how far each expected value may be off. Both maps give shares of a sensor's range.
  AffineMap doubt;
  std::vector<float> offsets;     // of this machine from its sisters, in those shares
  std::vector<float> deviations;  // of the held-out residuals, in those shares
  Peers peers;
  ShiftLimits limits;
  std::size_t machines = 1;  // that it was fitted on

  /// The place among `sensors` of a schema column.
  std::optional<std::size_t> sensor_of(std::size_t column) const;
  /// One deviation, in the sensor's own unit.
  double unit_of(std::size_t sensor) const { return deviations[sensor] * sensors[sensor].range; }
  /// These two are in that unit too: the least lasting shift that opens a case, and how far off a healthy row may be.
  double smallest_shift(std::size_t sensor) const { return unit_of(sensor) * limits.smallest_shift(sensor); }
  double band(std::size_t sensor) const;
};

/// It is immutable, so threads may share it, each with its own state.
struct Baseline {
  Roles roles;
  StopLimits stops;
  std::optional<ExpectedValues> values;  // absent if no number varies, and in a model of format 1
  double rows_a_year = 0;
  double false_cases = kUsualFalseCases;
  double longest_pause = 0;  // as in DetectorModel
  std::size_t learnt_rows = 0;

  /// Whether the plans are given residuals in place of readings.
  bool explains() const { return values && values->terms.size() > 0; }
  /// In rows. It is 0 without expected values.
  std::size_t longest_window() const { return values ? values->limits.longest_window() : 0; }

  /// Knows no roles and no expected values.
  static Baseline bare(const Schema& schema, double time_step);

  BaselineState start() const;
  /// `downtime` has an entry for each row from `begin` on, as in Expectations::is_downtime. Any `offsets` are added
  /// to the columns' expected values.
  Expectations expect(const Table& table, std::size_t begin, std::span<const std::uint8_t> downtime,
                      BaselineState& state, std::span<const double> offsets = {}) const;

  void save(Writer out) const;
  static Baseline load(const Reader& in, const Schema& schema);
};

/// What is left of a residual once the doubt in its expected value is allowed for.
inline float beyond_doubt(float residual, float doubt) {
  return std::copysign(std::max(std::abs(residual) - doubt, 0.0F), residual);
}

/// (reading - centre) / range, or NaN for a gap.
inline float scaled_reading(const Sensor& sensor, double reading) {
  return static_cast<float>(std::clamp((reading - sensor.centre) / sensor.range, -1e9, 1e9));
}

}  // namespace andon
