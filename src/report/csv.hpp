// scores.csv and events.csv. Both write their header when constructed. See docs/outputs.md.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "core/kind.hpp"
#include "data/table.hpp"
#include "engine/scores.hpp"

namespace andon {

inline constexpr std::size_t kLeadingSensors = 5;  // of an event

/// Quoted where CSV needs it, and led by an apostrophe where a spreadsheet could run it as a formula.
std::string csv_field(std::string_view text);

void append_number(std::string& line, double value, int digits);

/// Empty without a time.
std::string time_field(const Table& rows, std::size_t row);

/// The table's rows as its file had them.
std::vector<std::size_t> file_order(const Table& rows);

class ScoresCsv {
 public:
  ScoresCsv(std::ostream& out, Kind kind);

  /// One chunk, written in the file's own order.
  void add(const Table& rows, const Scores& scores);

 private:
  std::ostream& out_;
  Kind kind_;
};

class EventsCsv {
 public:
  EventsCsv(std::ostream& out, const Schema& schema);

  void add(const Event& event);

 private:
  std::string when(const Moment& moment) const;

  std::ostream& out_;
  std::vector<std::string> names_;  // as fields
  std::optional<TimeSpec> time_;
};

}  // namespace andon
