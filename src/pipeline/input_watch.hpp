#pragma once

#include <set>
#include <string>
#include <vector>

#include "pipeline/model.hpp"

namespace andon {

/// Notices where the scored rows are recorded unlike the healthy ones, which no score would tell: sensors that stick or
/// die, new categories, another time step.
class InputWatch {
 public:
  explicit InputWatch(const Model& model) : model_(model), columns_(model.encoder.size()) {}

  /// Takes the table's rows from `begin` on, with their scores.
  void add(const Table& table, std::size_t begin, const Scores& scores);
  /// Warns of all that it noticed, and returns the columns that stuck or lacked readings.
  std::vector<std::size_t> finish(const Context& ctx) const;

 private:
  struct Column {
    std::size_t gaps = 0;
    Stillness stillness;
    std::uint64_t longest_ends = 0;  // the row number
    std::size_t new_level_rows = 0;
    std::set<std::string> new_levels;  // the first few
  };

  void warn_of_new_levels(const Context& ctx) const;
  void warn_of_spacing(const Context& ctx) const;

  const Model& model_;
  std::vector<Column> columns_;  // per input of the encoder
  std::size_t rows_ = 0;         // judged ones
  double last_time_ = NAN;
  std::size_t longer_steps_ = 0;
  std::size_t shorter_steps_ = 0;
};

}  // namespace andon
