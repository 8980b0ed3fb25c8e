#pragma once

#include <array>
#include <cstddef>

namespace andon {

/// Tells whether alarms are more or higher than so many independent `tries` of healthy data are likely to give. The
/// answers are on the scale of Verdict::margin, where above 0 is a finding.
class AlarmTally {
 public:
  explicit AlarmTally(double false_alarm_rate) : rate_(false_alarm_rate) {}

  /// Takes the score of an item that alarmed.
  void add(float score);
  double margin_of_height(double tries) const;
  /// The threshold rests on `calibrated_on` independent scores, and `correlation` consecutive items count as one.
  double margin_of_count(double tries, double calibrated_on, double correlation = 1) const;

 private:
  double rate_;
  std::array<std::size_t, 4> above_{};  // the threshold, then each whole score beyond it
  float highest_ = 0;
};

}  // namespace andon
