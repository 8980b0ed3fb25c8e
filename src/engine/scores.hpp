#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace andon {

/// An input column's part in a score or an event.
struct Share {
  std::size_t column = 0;  // in the schema
  double share = 0;        // of 1
};

/// One entry per scored row.
struct Scores {
  /// -log10 of the chance that healthy data scores as high; NaN where the row has no readings to judge.
  std::vector<float> score;
  std::vector<std::uint8_t> alarm;   // also 1 where the row could not be judged
  std::vector<std::uint32_t> cause;  // the schema column most to blame

  std::size_t size() const { return score.size(); }
  bool judged(std::size_t row) const { return !std::isnan(score[row]); }
  void append(const Scores& later) {
    score.insert(score.end(), later.score.begin(), later.score.end());
    alarm.insert(alarm.end(), later.alarm.begin(), later.alarm.end());
    cause.insert(cause.end(), later.cause.begin(), later.cause.end());
  }
};

/// The score from which a row alarms.
inline double threshold_for(double false_alarm_rate) { return -std::log10(false_alarm_rate); }

/// A scored row, as a stream that no longer holds it remembers it.
struct Moment {
  std::size_t position = 0;      // among the scored rows, from 0
  std::uint64_t row_number = 0;  // in the file, from 1
  double time = NAN;             // NaN without a time column
};

/// What is known about the time after an event's last row.
enum class EventEnding {
  recovered,   // the rows that follow are normal
  during_gap,  // readings paused or went missing, and were normal afterwards
  open,        // too few readings follow to tell
  overtaken,   // its sensor was still off when the next event began
};

/// A stretch of a series' alarms, short lulls included. It goes on without alarms while its leading sensor stays off.
struct Event {
  Moment start;
  Moment end;
  Moment peak;
  float peak_score = 0;
  std::size_t alarms = 0;
  std::vector<Share> leading;  // largest first, at most five
  /// Higher or longer than healthy data as long as the history is likely to give.
  bool beyond_chance = false;
  EventEnding ending = EventEnding::recovered;
};

struct Verdict {
  std::size_t rows = 0;
  std::size_t alarms = 0;      // among the judged rows
  std::size_t unjudged = 0;    // rows that have no readings, or could not be read
  std::size_t unread = 0;      // the unjudged rows that could not be read, and so have no line in the outputs
  double expected_alarms = 0;  // 0 in a task whose findings do not rest on alarms
  /// False when the alarms are no more and no higher than chance explains.
  bool found = false;
  /// Chance would give such a finding only in 10 to this power times as much healthy data. It is infinite for a
  /// finding that does not rest on chance.
  double margin = HUGE_VAL;
  std::size_t strong_events = 0;  // beyond chance by themselves, though a long file may hold some by chance
  std::optional<Event> last_strong_event;
  bool stands_out = false;  // nothing was found, and yet some alarms are hard to put down to chance
  // These three count a series' cases.
  std::size_t calls = 0;
  std::size_t open_faults = 0;
  std::size_t notices = 0;
  bool is_unfamiliar = false;          // the machine stopped or ran as it never did in the healthy rows
  bool predicts = false;               // it comes with predictions, and makes no claim that all is healthy
  std::vector<Share> leading;          // over the alarms, largest first, at most five
  std::vector<std::size_t> unwatched;  // schema columns that stuck or lacked readings, and so could hide a fault
  /// Any other reasons why a fault could have been missed, each in whole sentences.
  std::vector<std::string> doubts;

  void add_unread(std::size_t count) {
    rows += count;
    unjudged += count;
    unread += count;
  }
  /// Nothing was found, yet an event stands out or far more rows alarmed than expected.
  bool inconclusive() const {
    return !found && (stands_out || (expected_alarms > 0 && static_cast<double>(alarms) > 3 * expected_alarms + 10));
  }
  bool all_checked() const { return unjudged == 0 && unwatched.empty() && doubts.empty(); }
  /// Only such a verdict is green, and exits with 0 under --fail-on-alarm.
  bool is_clear() const { return !found && !inconclusive() && !is_unfamiliar && all_checked(); }
};

}  // namespace andon
