// What passes between a baseline and the scoring of a series.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

/// What ContextTerms remembers.
struct TermsState {
  std::vector<float> terms;      // of the last row
  std::vector<float> excess;     // of the last row
  std::vector<double> readings;  // the last of each input
  std::vector<double> still;     // for each input the rows since its last new reading, and then since any reading
  bool has_started = false;
};

struct BaselineState {
  TermsState terms;
  std::vector<float> means;      // as ShiftLimits::State
  std::vector<float> rows_away;  // for each sensor, how long it has been far off
  std::size_t stopped_rows = 0;
  double last_time = NAN;

  void save(Writer out) const;
  /// Keeps the sizes that it has.
  void load(const Reader& in);
};

/// What a baseline makes of a batch of a series' rows. Each matrix has a column for each of the schema's.
struct Expectations {
  std::vector<double> expected;  // laid out as the matrices are; NaN where there is none
  Matrix bands;                  // how far a healthy reading may lie from its expected value
  /// The reading less what its context explains, in its own unit. It is NaN for a column that has no expected value.
  Matrix residuals;
  // These two are signed, and 1 or -1 is the limit.
  Matrix case_shifts;
  Matrix alarm_shifts;
  std::vector<std::size_t> stopped_rows;    // for each row, how long the machine has stood still; 0 while it runs
  std::vector<std::uint8_t> is_resting;     // it is stopped, or has only just started
  std::vector<std::uint8_t> is_downtime;    // an operator's lesson or the calendar says that it stands
  std::vector<std::uint8_t> has_recovered;  // a sensor that was far off for long is back in this row
  std::vector<std::uint32_t> outside;       // as in ContextTerms::Rows

  bool empty() const { return stopped_rows.empty(); }
  double expected_at(std::size_t row, std::size_t column) const { return expected[row * bands.cols() + column]; }
};

}  // namespace andon
