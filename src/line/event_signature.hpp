#pragma once

#include "engine/learnt_feedback.hpp"

namespace andon::line {

/// What an event's alarms looked like, in a bounded size. An answer turns it into lessons.
class EventSignature {
 public:
  struct Look {
    Pattern pattern;
    float peak = 0;          // of the scores before any lesson
    std::size_t lasted = 0;  // the most of ScoredRows::lasted; 0 in an event of format 1
  };

  EventSignature() = default;
  /// The bytes come from `serialised`, or are empty.
  explicit EventSignature(std::string_view bytes);

  void add(const Pattern& pattern, float score, std::size_t lasted = 1);
  /// Every alarm is like one of these, unless there were too many kinds.
  const std::vector<Look>& looks() const { return looks_; }
  Pattern overall() const { return normalised(sum_); }
  std::string serialised() const;

 private:
  std::vector<Look> looks_;
  Pattern sum_;
};

}  // namespace andon::line
