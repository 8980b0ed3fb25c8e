// A table's rows at even steps of time.
#pragma once

#include <vector>

#include "data/table.hpp"

namespace andon {

struct Spacing {
  double step = 0;  // on the time column's clock; 0 goes by rows
  int months = 0;   // where a step is whole months

  static Spacing of(const Table& table);
  double after(double time, std::ptrdiff_t steps) const;
  double steps_between(double earlier, double later) const;
};

struct Timeline {
  /// Takes the latest steps, up to a limit, ending at the last row with a reading. Where rows share a step, the last
  /// reading stands. A lone spike becomes a gap.
  Timeline(const Table& table, std::span<const std::size_t> columns, Spacing given);

  std::size_t steps() const { return values[0].size(); }
  /// The step may be a future one. Without a time column its time is the row's number.
  double time_of(std::size_t step) const {
    return spacing.after(end_time, static_cast<std::ptrdiff_t>(step + 1 - steps()));
  }

  Spacing spacing;
  double end_time = 0;
  std::vector<std::vector<double>> values;  // per column; NaN where a step has no reading
  std::size_t rows_used = 0;
  std::size_t rows_before = 0;      // the limit
  std::size_t rows_after = 0;       // the last one with a reading
  std::size_t rows_overridden = 0;  // by a later one on the same step
  std::vector<std::size_t> spikes;  // per column
};

/// Gives the length in steps of the cycle that these evenly spaced values follow most, or 0. Gaps are passed over.
std::size_t season_of(std::span<const double> values, Spacing spacing, bool in_seconds);

}  // namespace andon
