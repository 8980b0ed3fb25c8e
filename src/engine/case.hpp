#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/scores.hpp"

namespace andon {

/// A `stop` and `conditions` are notices, which call no one out.
enum class CaseKind { fault, sensor, stop, conditions };

/// What a case shows of its leading sensor.
enum class Symptom {
  shifted,       // it lies off its expected value
  irregular,     // it behaves unlike the healthy rows in some other way
  beyond_limit,  // it has passed an engineering limit, though it reads as expected
  runaway,       // it leaves its range while the machine stands still
  over_range,
  stuck,
  dead,
  patchy,
  none,  // of a notice, unless the machine stands still too much of the time, which is irregular
};

/// When a trend will take a sensor to an engineering limit. The times are as Case::trend's, and 0 once it is there.
struct TimeToLimit {
  double limit = 0;
  double soonest = 0;
  double likely = 0;
  double latest = 0;
};

/// The furthest that a sensor has been from its expected value on either side, in its own unit.
struct Reach {
  double below = 0;
  double above = 0;

  void add(double gap) {
    if (!std::isfinite(gap)) return;
    below = std::max(below, -gap);
    above = std::max(above, gap);
  }
  double furthest() const { return std::max(below, above); }
};

/// How far one of a case's sensors has gone.
struct Excursion {
  // Its `signs` are these bits. Each of a category's values has one of the 40 from kFirstLevel on.
  static constexpr std::uint64_t kStuck = 1;
  static constexpr std::uint64_t kBeyondLimit = 2;
  static constexpr std::uint64_t kFirstLevel = 4;

  std::size_t column = 0;
  Reach level;    // of its mean since it began to move, over half of the longest window at most
  Reach peak;     // of `recent`
  Reach at_rest;  // from the healthy bounds of a stop
  std::uint64_t signs = 0;
  double recent = NAN;  // its gap, as a mean over a few rows
};

/// One thing in a series that a person should look into.
struct Case {
  std::size_t number = 0;  // from 1, in the order of opening
  CaseKind kind = CaseKind::fault;
  Symptom symptom = Symptom::none;
  Moment onset;  // an estimate
  Moment opened;
  Moment last_seen;
  bool is_closed = false;
  std::vector<std::size_t> sensors;  // up to three schema columns, as they were ranked when it opened
  std::vector<std::size_t> joined;   // the sensors that have joined it since
  double size = 1;                   // the most that it has been, as a multiple of what opens a case
  // These two are of the leading sensor, lately. Once the case is closed, they are of when it was furthest off.
  double actual = NAN;
  double expected = NAN;
  /// The leading sensor's drift from its expected value, for each unit of the time column or else for each row. It is
  /// NaN unless it is clear.
  double trend = NAN;
  std::optional<TimeToLimit> time_to_limit;
  std::size_t rows = 0;               // of the longest stop, or of a sensor's silence
  std::size_t count = 1;              // of the unusual stops
  std::vector<Excursion> excursions;  // the leading sensor's comes first
  bool is_silenced = false;           // it has so far gone no further than a case that an operator dismissed

  bool calls_out() const { return kind <= CaseKind::sensor; }
  /// A reading beyond its sensor's range is a finding too.
  bool is_finding() const { return kind == CaseKind::fault || symptom == Symptom::over_range; }
  std::string_view severity() const {
    if (!calls_out()) return "notice";
    return size < 2 ? "low" : size < 4 ? "medium" : "high";
  }
};

constexpr std::string_view name_of(CaseKind kind) {
  constexpr std::string_view kNames[] = {"fault", "sensor", "stop", "conditions"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace andon
