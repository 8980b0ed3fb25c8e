// From a table's doubles to the floats that plans work on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "core/kind.hpp"
#include "data/table.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// A counter's rise per row, or per `time_step` where there are times. NaN at its first reading, where it falls, and
/// where it comes back from a wrong reading.
struct CounterSteps {
  double last_value = NAN;
  double last_clock = 0;

  /// `clock` is the row's time over the usual step, or else its position.
  double next(const ColumnSpec& counter, double value, double clock);
};

/// Rows [begin, end) in the terms of the column's profile: for a counter, its steps.
std::vector<double> profiled_values(const Table& table, std::size_t column, std::size_t begin, std::size_t end,
                                    double time_step);

inline constexpr std::size_t kLeastStillRows = 50;
inline constexpr std::size_t kStillnessRatio = 10;  // to the longest run in the healthy rows

/// The longest run of rows without a new reading: gaps, or the same value again.
struct Stillness {
  double value = NAN;
  std::size_t run = 0;
  std::size_t longest = 0;

  /// Whether this row made the longest run longer.
  bool add(double next) {
    run = std::isnan(next) || next == value ? run + 1 : 1;
    if (!std::isnan(next)) value = next;
    return std::exchange(longest, std::max(longest, run)) < run;
  }
};

/// Centres numbers in double precision, turns counters into steps, and gives categories dense codes.
class Encoder {
 public:
  struct State {
    std::size_t seen = 0;
    std::vector<CounterSteps> counters;  // one per input

    /// Each counter's last value and clock.
    std::vector<double> clocks() const;
    void set_clocks(std::span<const double> clocks);
  };

  /// How an input was recorded in the healthy rows.
  struct InputStatistics {
    static constexpr std::size_t kUnknownGap = std::size_t{1} << 40U;  // in a model that did not record it

    double gap_share = 0;
    std::size_t longest_still = 0;  // 0 unless it is a number that kept changing in a series
    bool passing_levels = false;    // they follow each other and never return, as lots do: new ones are gaps
    double least = NAN;             // the range of a number; NaN in a model that did not record it
    double most = NAN;
    std::size_t longest_gap = kUnknownGap;  // gaps in a row

    /// Whether so many rows without a new reading mean that its sensor sticks.
    bool is_stuck(std::size_t still_rows) const {
      return longest_still > 0 && still_rows >= std::max(kLeastStillRows, kStillnessRatio * longest_still);
    }
  };

  /// Warns of each column that it leaves out.
  Encoder(const Table& healthy, Kind kind, double time_step, const Context& ctx);
  Encoder(const Reader& in, const Schema& schema);
  void save(Writer out) const;
  /// Has each angle that goes all round encoded without a jump, at the price of telling left from right. That suits a
  /// detector, to which a jump is a fault, but not a predictor.
  void fold_angles();

  std::size_t size() const { return inputs_.size(); }
  /// The schema column behind an input.
  std::size_t column(std::size_t input) const { return inputs_[input].column; }
  const InputStatistics& statistics(std::size_t input) const { return inputs_[input].statistics; }
  /// The median of a number's healthy readings.
  double centre(std::size_t input) const { return inputs_[input].centre; }
  /// A number is encoded as its difference from the centre, divided by this.
  double unit(std::size_t input) const;
  double time_step() const { return time_step_; }
  /// Whether an encoded row has a measurement. A category alone is none, unless there are only categories.
  bool has_reading(std::span<const float> row) const;
  /// As Training::levels.
  std::vector<std::uint32_t> levels() const;
  /// Whether an input is a category whose healthy rows never had this level.
  bool is_new_level(std::size_t input, double value) const;

  State start() const { return {0, std::vector<CounterSteps>(size())}; }
  Matrix operator()(const Table& table, std::size_t begin, std::size_t end, State& state) const;
  /// As that, but a reading that is marked as over or under its range lies far beyond the range in `schema`.
  Matrix for_scoring(const Schema& schema, const Table& table, std::size_t begin, std::size_t end, State& state) const;

 private:
  struct Input {
    std::size_t column = 0;
    ColumnType type = ColumnType::number;
    double centre = 0;
    bool constant = false;
    bool is_folded = false;
    std::uint32_t levels = 0;
    std::vector<std::int32_t> codes;  // per level of the schema; -1 for one that the healthy rows lack
    InputStatistics statistics;
  };

  static void fit_category(Input& input, const Table& healthy);
  double clock(const Table& table, std::size_t row, std::size_t position) const;

  std::vector<Input> inputs_;
  double time_step_ = 0;
};

/// The median positive difference between neighbouring times; 0 if there is none.
double usual_time_step(std::span<const double> times);

}  // namespace andon
