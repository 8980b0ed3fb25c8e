// What follows from the scores of snapshots or cycles, taken in order: their lines, cases, trend and verdict.
#pragma once

#include <string>
#include <vector>

#include "engine/alarm_tally.hpp"
#include "engine/output.hpp"

namespace andon {

struct JudgedItem {
  std::uint64_t row = 0;  // where it starts in the input, from 1
  std::string id;
  float score = NAN;                  // NaN if it could not be judged
  std::string cause;                  // a part, a sensor, or what kept it from being judged
  std::string detail;                 // the same in words that need no id
  std::optional<std::size_t> column;  // of the channel or sensor in the model's inputs
  bool is_diagnosed = false;          // the cause is a known fault, and more than a change
  std::vector<float> features;        // it may be empty

  bool is_judged() const { return !std::isnan(score); }
};

/// A run of alarms that a person should look into.
struct ItemCase {
  JudgedItem onset;
  JudgedItem opened;
  JudgedItem worst;
  JudgedItem last;
  std::size_t alarms = 0;
  bool is_closed = false;

  std::string sentence(Kind kind) const;
};

/// Consecutive items, of which a long input has more in each.
struct TrendPoint {
  std::string first_id;
  float peak = 0;
  std::size_t measured = 0;
  std::vector<float> feature_sums;
};

class ItemFindings {
 public:
  /// `calibrated_on` independent items stand behind the threshold.
  ItemFindings(Kind kind, double false_alarm_rate, double calibrated_on)
      : kind_(kind), rate_(false_alarm_rate), calibrated_on_(calibrated_on) {}

  static void write_line(const JudgedItem& item, bool alarm, OutputSink& sink);
  /// Gives its tables without any lines.
  static Output outputs(Kind kind);

  bool alarms(const JudgedItem& item) const { return !(item.score < threshold_for(rate_)); }
  /// Writes the item's line. One that does not alarm first loses its cause and its diagnosis.
  void add(JudgedItem& judged, OutputSink& sink);
  void write_cases(const Schema& inputs, OutputSink& sink) const;
  Verdict verdict() const;
  /// Forgets the items so far, but for what an open case needs.
  void restart();

  void save(Writer out) const;
  void load(const Reader& in);

  Kind kind() const { return kind_; }
  double false_alarm_rate() const { return rate_; }
  const std::vector<ItemCase>& cases() const { return cases_; }
  const std::vector<TrendPoint>& trend() const { return trend_; }
  /// The judged items with the highest scores, highest first.
  const std::vector<JudgedItem>& worst() const { return worst_; }
  /// The first few that could not be judged.
  const std::vector<JudgedItem>& unjudged() const { return unjudged_; }

 private:
  void add_to_trend(const JudgedItem& item);
  void follow_case(const JudgedItem& item);

  Kind kind_;
  double rate_;
  double calibrated_on_;
  Verdict counts_;
  AlarmTally tally_{rate_};
  bool has_diagnosis_ = false;
  std::vector<JudgedItem> worst_;
  std::vector<JudgedItem> unjudged_;
  std::vector<TrendPoint> trend_;
  std::size_t items_in_point_ = 1;
  std::vector<ItemCase> cases_;
  ItemCase run_;  // the latest alarms in a row, before they open a case
  std::size_t quiet_items_ = 0;
};

}  // namespace andon
