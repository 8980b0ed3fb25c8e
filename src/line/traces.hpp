// The course of a series' readings and expected values, for the console's charts. It is kept at several levels, each
// eight times as coarse as the last and with as many points, so it thins with age and has a bounded size.
#pragma once

#include <array>
#include <deque>

#include "engine/findings.hpp"
#include "line/state_store.hpp"

namespace andon::line {

/// Consecutive points of one level. A point sums up a fixed number of rows, and has no rows where none were traced.
struct TraceBlock {
  static constexpr std::size_t kPoints = 32;
  enum Head { kRows, kStopped, kTime, kRowNumber, kHeads };
  enum Value { kActual, kLow, kHigh, kExpected, kBand, kValues };

  std::size_t index = 0;
  std::size_t slots = 0;  // a column keeps its slot whatever the model's order of columns
  std::vector<double> heads = std::vector<double>(kPoints * kHeads);
  std::vector<float> values = std::vector<float>(kPoints * kValues * slots, NAN);

  /// It gets at least so many slots.
  static TraceBlock from(std::size_t index, std::string_view bytes, std::size_t least_slots);
  std::string serialised() const;
  std::span<float> of(std::size_t point, Value value) { return {&values[(point * kValues + value) * slots], slots}; }
  std::span<const float> of(std::size_t point, Value value) const {
    return {&values[(point * kValues + value) * slots], slots};
  }
};

class TraceWriter {
 public:
  static constexpr std::size_t kLevels = 8;

  /// `state_store` outlives it.
  TraceWriter(const StateStore& state_store, std::string asset, const DetectorModel& model);

  void add(const JudgedRow& row);
  /// It may run ahead of the watch's own state, since rows that come again take the same places.
  /// While the watch `is_catching_up`, the finest level waits, since it would be replaced at once.
  void store(bool is_catching_up = false);

 private:
  TraceBlock& block_for(std::size_t level, std::size_t point);

  const StateStore& state_store_;
  std::string asset_;
  Json columns_;                      // as the table `traced` has them; null once they are stored
  std::vector<std::size_t> slot_of_;  // for each schema column
  std::size_t slots_ = 0;
  std::array<std::deque<TraceBlock>, kLevels> unstored_;  // the last of each is still being filled
  std::array<bool, kLevels> has_changed_{};
};

struct ChartQuery {
  std::size_t from = 0;  // these two are positions, and both are included
  std::size_t to = 0;
  std::vector<std::string> sensors;  // all if it is empty
  std::size_t skipped = 0;           // of those
  std::size_t most = 24;
};

/// Gives at most 400 points of the sensors and of their context, as the OpenAPI document describes them. Gives null if
/// nothing of those rows is kept.
Json chart_json(const StateStore& state_store, const std::string& asset, const ChartQuery& query);

}  // namespace andon::line
