// Judges each sensor's mean residual over several windows, against the spread of such means in held-out healthy rows.
// Residuals are in their healthy deviations, with NaN for a gap.
#pragma once

#include <span>
#include <vector>

#include "baseline/peers.hpp"

namespace andon {

struct LimitOptions {
  double rows_a_year = 0;
  double false_cases = 0;  // a year
  /// For each sensor, a shift too small to matter, whatever the statistics say.
  std::vector<float> negligible;
  bool has_context = false;
  /// The rows at which another machine's history begins.
  std::vector<std::size_t> starts;
};

class ShiftLimits {
 public:
  /// The moving means, as a row for each window: first of the residuals, and then of what the peers leave of them.
  using State = std::vector<float>;

  ShiftLimits() = default;
  ShiftLimits(MatrixView held_out, const Peers& peers, const LimitOptions& options);
  ShiftLimits(const Reader& in, std::size_t sensors);
  void save(Writer out) const;

  State start() const { return State(2 * spreads_.values().size()); }
  /// Takes a row into the means. A weight under 1 is of a row whose expected value is in doubt.
  void add(std::span<const float> residuals, std::span<const float> explained, std::span<const float> weights,
           State& state) const;
  /// Gives each sensor's shift, with its sign: over the limit for a case, and over the limit for a row's alarm.
  void judge(const State& state, std::span<float> for_case, std::span<float> for_alarm) const;
  /// Returns whether a sensor that was far off for long is now back. Its slow means then forget the fault.
  bool follow_recovery(State& state, std::span<float> rows_away) const;
  /// The shift that all means of a sensor's residual agree on, held within the limit for an alarm.
  float tolerated_shift(const State& state, std::size_t sensor) const;
  /// Allows for the error of offsets that were measured on so few rows.
  void allow_for_offsets(double rows);

  std::size_t longest_window() const { return std::size_t{1} << (2 * (spreads_.rows() - 1)); }
  /// The deviation of one row's residual, once the peers have explained their part.
  float row_deviation(std::size_t sensor) const { return spreads_(0, sensor); }
  /// So many consecutive residuals are worth one independent one.
  double correlation_rows(std::size_t sensor) const;
  /// The smallest lasting shift that opens a case.
  float smallest_shift(std::size_t sensor) const;

 private:
  struct Extremes;

  Extremes measure(MatrixView held_out, const Peers& peers, std::span<const std::size_t> starts);
  void set_joint_limits(const Extremes& extremes, double spreads, double stretch);
  void agreed_means(const State& state, std::size_t window, std::span<float> means) const;
  /// The root mean square of the means in their spreads. Each is clipped, so that one sensor alone cannot raise it far.
  float joint_shift(std::span<const float> means, std::size_t window) const;

  // These three have a row for each window, and a column for each sensor.
  Matrix spreads_;
  Matrix case_limits_;
  Matrix alarm_limits_;
  // For each window, the usual joint shift and its limit. A limit of 0 means that there is none.
  std::vector<float> joint_usual_;
  std::vector<float> joint_limits_;
};

}  // namespace andon
