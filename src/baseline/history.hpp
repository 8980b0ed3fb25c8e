#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "baseline/roles.hpp"

namespace andon {

/// The healthy rows of one machine, as a baseline learns from them.
struct MachineHistory {
  const Table* table = nullptr;
  std::vector<std::uint8_t> stopped;  // for each row of the table
  std::vector<std::size_t> healthy;   // stopped ones included
  std::vector<std::size_t> learnt;    // the healthy rows in which it ran
  /// Some of those, without any glitch. They set the range outside which a reading is not learnt.
  std::vector<std::size_t> sample;

  /// Takes all of `healthy` as its sample.
  MachineHistory(const Table& rows, std::span<const std::size_t> healthy_rows, std::span<const Condition> running);

  /// At most a few thousand of the sample's readings, evenly spread.
  std::vector<double> readings(std::size_t column) const;
  /// Among those readings.
  std::size_t distinct_readings(std::size_t column) const;
};

/// Follows whether the machine runs. A row that lacks a reading of a condition's column is as the last row was.
bool is_stopped(std::span<const Condition> running, const Table& table, std::size_t row, bool was_stopped);

/// A row counts as an hour where the times have no known unit.
double rows_a_year(const Schema& schema, double time_step);

}  // namespace andon
