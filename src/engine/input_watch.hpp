#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/detector_model.hpp"

namespace andon {

inline constexpr std::size_t kLongestBlink = 10;  // gaps in a row of a series, which are too few to hide a fault
inline constexpr double kMoreGaps = 0.2;          // a share of the rows, beyond the healthy one, that is too many
inline constexpr double kGapShareRows = 100;      // over which a live share of gaps is averaged

/// The fewest gaps in a row that can mean that an input has stopped giving readings.
std::size_t least_outage(const DetectorModel& model, std::size_t input);
/// Whether the healthy rows of an input cannot have had so many gaps in a row.
bool outlasts_healthy_gaps(const DetectorModel& model, std::size_t input, std::size_t gaps);
/// 1 or -1 for a step between two rows that is much longer or shorter than the healthy rows' step, and else 0.
int step_against_healthy(const DetectorModel& model, double step);

/// Notices where the scored rows are recorded unlike the healthy ones, which no score would tell: sensors that stick or
/// die, new categories, another time step.
class InputWatch {
 public:
  explicit InputWatch(const DetectorModel& model);

  /// Takes the table's rows from `begin` on, with their scores.
  void add(const Table& table, std::size_t begin, const Scores& scores);
  /// Warns of all that it noticed, and adds to the verdict what could hide a fault.
  void finish(Verdict& verdict, const Context& ctx) const;

 private:
  struct Column {
    std::size_t gaps = 0;
    std::size_t gap_run = 0;  // gaps in a row, up to the last row
    std::size_t longest_gap = 0;
    std::uint64_t longest_gap_ends = 0;  // the row number
    Stillness stillness;
    std::uint64_t longest_ends = 0;  // the row number
    std::size_t new_level_rows = 0;
    std::set<std::string> new_levels;  // the first few

    void add(double value, std::uint64_t row_number);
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
