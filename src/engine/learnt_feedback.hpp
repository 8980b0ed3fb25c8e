// What an operator's answers have taught a model. See docs/line.md.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "engine/case_extent.hpp"

namespace andon {

/// What an alarm looks like, with a length of 1. Of a row: each column's share of the blame, first for the columns that
/// lie above their usual value and then for those below.
using Pattern = std::vector<float>;

/// Two patterns are alike from this cosine on.
inline constexpr float kAlikePatterns = 0.7F;

float likeness(std::span<const float> a, std::span<const float> b);
Pattern normalised(Pattern pattern);

struct Dismissal {
  std::string event;  // that was answered
  Pattern pattern;
  float damping = 1;  // divides the scores of like rows
  /// It holds for so many alarms in one stretch of a series. It is 0, for any number, in an older model's file.
  std::size_t most_alarms = 0;
};

struct KnownFault {
  std::string event;
  Pattern pattern;
  std::string name;
};

/// The plant stands still while all these columns lie within their bounds.
struct Standstill {
  std::vector<std::uint64_t> columns;
  std::vector<double> low;
  std::vector<double> high;
  std::size_t step = 0;  // of the answer that taught it; 0 in a model of format 1

  bool operator==(const Standstill&) const = default;
};

/// Later cases stay quiet while they go no further than this one.
struct CaseDismissal {
  std::string id;  // of the case that was answered
  CaseExtent extent;
};

/// A sensor reads so much higher since a part was replaced.
struct PartOffset {
  std::size_t step = 0;  // of the answer that taught it
  std::size_t column = 0;
  double value = 0;
};

struct LearntFeedback {
  std::vector<Dismissal> dismissals;
  std::vector<KnownFault> faults;
  std::vector<Standstill> standstills;
  std::vector<CaseDismissal> case_dismissals;
  std::vector<PartOffset> offsets;

  /// `lasted` is as in ScoredRows.
  float damping_of(std::span<const float> pattern, std::size_t lasted) const;
  /// The name of the most like fault; empty if none is alike.
  std::string recognise(std::span<const float> pattern) const;
  /// Returns null unless a dismissal keeps such a case quiet.
  const CaseDismissal* dismissal_of(const CaseExtent& extent) const;
  /// Gives the offset of each of so many columns, or nothing if all are 0.
  std::vector<double> column_offsets(std::size_t columns) const;
  bool stands_still(const Table& table, std::size_t row) const;
  void forget(const std::string& event);

  void save(Writer& model) const;
  static LearntFeedback load(const Reader& model, std::size_t columns, std::size_t pattern_size);
};

}  // namespace andon
