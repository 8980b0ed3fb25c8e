#pragma once

#include <optional>

#include "baseline/roles.hpp"
#include "engine/case.hpp"

namespace andon {

/// Follows one sensor from the row at which it began to leave its expected value: how far off it lately is, and how
/// fast that grows.
struct Departure {
  Moment since;
  double since_row = 0;  // on the case tracker's own count
  double rows = 0;       // taken so far; 0 while the sensor is where it should be
  double rows_over = 0;  // in a row, beyond the limit for a case
  double actual = NAN;   // these two are recent means
  double expected = NAN;
  // Weighted moments, in which older rows fade. The gap is the reading less its expected value.
  double weight = 0;
  double mean_time = 0;
  double mean_gap = 0;
  double mean_expected = 0;
  double time_variance = 0;
  double gap_variance = 0;
  double covariance = 0;
  double expected_variance = 0;
  double highest_expected = NAN;  // these two fade towards the mean
  double lowest_expected = NAN;
  double last_time = 0;

  /// `window` is the baseline's longest, in rows.
  void add(double time, double reading, double expected_value, double window);

  struct Trend {
    double slope = 0;
    double error = 0;  // its standard error
  };
  /// Gives nothing unless the gap clearly grows. So many consecutive gaps are worth one independent one.
  std::optional<Trend> trend(double correlation_rows) const;
  /// The limit is reached first at a high load, so the interval spans the recent loads as well as the trend's error.
  std::optional<TimeToLimit> time_to(const Condition& limit, const std::optional<Trend>& trend) const;
};

}  // namespace andon
