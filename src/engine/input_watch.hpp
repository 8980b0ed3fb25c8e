#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/detector_model.hpp"

namespace andon {

inline constexpr std::size_t kLongestBlink = 10;  // gaps in a row of a series, which are too few to hide a fault
inline constexpr double kMoreGaps = 0.2;          // a share of the rows, beyond the healthy one, that is too many

/// How one input's readings have lately come: whether they move, and how often they are missing.
struct SensorState {
  Stillness stillness;
  std::size_t gaps = 0;      // in a row, up to the last row
  std::size_t readings = 0;  // in a row, up to the last row
  double more_gaps = 0;      // the recent share of gaps, less the healthy share
  bool failed = false;       // its owner sets this while the input sticks, is dead or keeps dropping out

  /// Returns whether this row made the longest run without a new reading longer.
  bool add(double value, const Encoder::InputStatistics& healthy);
  /// Returns whether a row is to be passed over. While the machine rests, a reading may hold still. It may also be
  /// missing, unless it is the one that shows the stop.
  bool rests(const DetectorModel& model, std::size_t column, Rest rest);
  bool keeps_dropping_out() const { return more_gaps > kMoreGaps; }
};

void save_sensors(std::span<const SensorState> sensors, Writer& out);
void load_sensors(const Reader& in, std::span<SensorState> sensors);

/// Gives the fewest gaps in a row that can mean that an input has stopped giving readings.
std::size_t least_outage(const DetectorModel& model, std::size_t input);
/// Says whether the healthy rows of an input cannot have had so many gaps in a row.
bool outlasts_healthy_gaps(const DetectorModel& model, std::size_t input, std::size_t gaps);
/// Returns 1 or -1 for a step between two rows that is much longer or shorter than the healthy rows' step, and else 0.
int step_against_healthy(const DetectorModel& model, double step);

/// Notices where the scored rows are recorded unlike the healthy ones, which no score would tell: sensors that stick or
/// die, new categories, another time step.
class InputWatch {
 public:
  explicit InputWatch(const DetectorModel& model);

  /// Takes the table's rows from `begin` on, with their scores.
  void add(const Table& table, std::size_t begin, const ScoredRows& batch);
  /// Warns of all that it noticed, and adds to the verdict what could hide a fault.
  void finish(Verdict& verdict, const Context& ctx) const;

 private:
  struct Column {
    SensorState sensor;
    std::size_t gaps = 0;
    std::size_t longest_gap = 0;
    std::uint64_t longest_gap_ends = 0;  // these two are row numbers
    std::uint64_t longest_still_ends = 0;
    std::size_t new_level_rows = 0;
    std::set<std::string> new_levels;  // the first few

    void add(double value, std::uint64_t row_number, const Encoder::InputStatistics& healthy);
  };

  void warn_of_new_levels(const Context& ctx) const;
  void doubt_spacing(Verdict& verdict, const Context& ctx) const;
  bool died(std::size_t input) const;

  const DetectorModel& model_;
  std::vector<Column> columns_;        // per input of the encoder
  std::vector<std::size_t> unlearnt_;  // schema columns that had no healthy reading, and have none so far
  std::vector<std::string> revived_;   // the names of such columns that now have readings
  std::size_t rows_ = 0;               // judged ones
  double last_time_ = NAN;
  std::size_t longer_steps_ = 0;
  std::size_t shorter_steps_ = 0;
};

}  // namespace andon
