// scores.csv and events.csv. Both write their header when constructed. See docs/outputs.md.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "core/kind.hpp"
#include "data/table.hpp"
#include "pipeline/scores.hpp"

namespace andon {

/// Quoted where CSV needs it, and led by an apostrophe where a spreadsheet could run it as a formula.
std::string csv_field(std::string_view text);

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
