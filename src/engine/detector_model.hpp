#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "baseline/expectations.hpp"
#include "core/kind.hpp"
#include "data/table.hpp"
#include "engine/calendar.hpp"
#include "engine/encoder.hpp"
#include "engine/learnt_feedback.hpp"
#include "engine/member.hpp"
#include "engine/node_features.hpp"
#include "engine/scores.hpp"
#include "engine/switches.hpp"

namespace andon {

struct Baseline;

/// Why a machine does not run: a condition says so, or else an operator's lesson or the calendar does.
enum class Rest { none, stop, downtime };

/// Scored rows with the evidence behind them.
struct ScoredRows {
  Scores scores;
  Matrix shares;                    // per row and schema column; a judged row's add up to 1
  Matrix members;                   // per row and member: the calibrated scores that were averaged
  std::vector<std::uint8_t> below;  // as `shares`: 1 where the column leans below its usual value
  std::vector<float> untaught;      // per row: the score before any lesson
  /// Per row: how many alarms, before any lesson, its stretch of a series has had so far. Short lulls do not end a
  /// stretch.
  std::vector<std::size_t> lasted;
  std::vector<float> of_plans;  // per row: the score before the expected values and any lesson have their say
  Expectations expectations;    // of a series only. `copy_row` leaves them out

  ScoredRows(std::size_t rows, std::size_t columns, std::size_t member_count);
  void copy_row(std::size_t row, const ScoredRows& from, std::size_t from_row);
  /// Whether a series' machine stands still, or has only just started.
  bool is_resting(std::size_t row) const { return !expectations.empty() && expectations.is_resting[row] != 0; }
  Rest rest(std::size_t row) const {
    return !is_resting(row) ? Rest::none : expectations.is_downtime[row] != 0 ? Rest::downtime : Rest::stop;
  }
  Pattern pattern(std::size_t row) const;
};

/// What Scores::cause numbers: the columns, and then `downtime` unless a column has that name. The last is the cause of
/// a row that was not judged.
std::vector<std::string> cause_names(const Schema& schema);
/// The row's cause, as every output gives it.
std::string_view cause_name(const Scores& scores, std::size_t row, const Schema& schema);

/// Throws ErrorCode::bad_usage for a false-alarm rate that makes no sense.
void require_valid_rate(double rate);

/// All that scoring remembers of a series' earlier rows.
struct ModelState {
  Encoder::State encoder;
  std::vector<std::vector<State>> members;
  std::vector<float> last_row;   // encoded
  std::vector<double> leanings;  // per input: which side of its usual value it has lately been on, by their sign
  BaselineState baseline;
  double last_time = NAN;
  std::size_t silent_rows = 0;  // in a row, without any reading
  std::size_t lasted = 0;       // as in ScoredRows
  std::size_t lull = 0;         // rows since the last of those alarms

  void save(Writer out) const;
};

/// The whole fitted pipeline. It is immutable, so threads may share it, each with its own ModelState.
struct DetectorModel {
  Kind kind;
  Schema schema;
  std::optional<NodeFeatures> nodes;  // of a graph: they give the schema's first columns
  Encoder encoder;
  /// A series starts afresh after a longer pause than this, in the time column's unit; 0 for never.
  double longest_pause = 0;
  Switches switches;  // and at each of these
  std::vector<Member> members;
  Calibration calibration;  // of the members' mean score
  double false_alarm_rate = 0;
  double correlation_rows = 1;  // how many consecutive healthy scores are worth one independent one
  double independent_rows = 0;  // how many independent scores the calibration rests on
  LearntFeedback lessons;
  Calendar calendar;
  std::shared_ptr<const Baseline> baseline;  // every series has one

  ModelState start() const;
  ModelState load_state(const Reader& in) const;
  bool is_pause(double from_time, double to_time) const {
    return longest_pause > 0 && to_time - from_time > longest_pause;
  }
  /// Whether the row is downtime, by an operator's lesson or by the calendar.
  bool is_downtime(const Table& table, std::size_t row) const {
    return lessons.stands_still(table, row) || calendar.is_usual_blank(table, row);
  }
  /// So many rows without an alarm end a stretch of alarms.
  std::size_t lull_rows() const;
  /// Scores rows `begin` to `end` of a table with this model's schema.
  ScoredRows score(const Table& table, std::size_t begin, std::size_t end, ModelState& state, const Context& ctx) const;
  /// How many rows to score in one call, for a working set that stays in the processor's cache.
  std::size_t batch_rows() const;
  /// Warns if the healthy data was too little to vouch for the false-alarm rate.
  void check_rate(const Context& ctx) const;
};

/// Where a baseline explains the readings, the plans get what it leaves of them, and the context is held constant.
/// `residuals` are as in Expectations.
void substitute_residuals(const DetectorModel& model, MatrixView residuals, Matrix& encoded);

}  // namespace andon
