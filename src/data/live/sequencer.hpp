#pragma once

#include <deque>
#include <map>

#include "core/archive.hpp"
#include "data/live/live_row.hpp"

namespace andon::data {

/// Puts a stream's rows in time order as far as it may wait, and drops those that come twice or too late.
class Sequencer {
 public:
  struct Counts {
    std::size_t late = 0;
    std::size_t repeated = 0;
    std::size_t clock_changes = 0;
  };

  /// A row waits until one comes that is `lateness` later. A reading up to `slack` late takes the last one's time.
  Sequencer(bool ordered, double lateness, double slack) : ordered_(ordered), lateness_(lateness), slack_(slack) {}

  void add(LiveRow row, std::deque<LiveRow>& out);
  /// Until a new row comes, late ones are no sign of a clock set back.
  void expect_old_rows() { expects_old_ = true; }
  /// Gives the rows that wait.
  void flush(std::deque<LiveRow>& out);
  const Counts& counts() const { return counts_; }

  void save(Writer out) const;
  /// `columns` is the width of a whole row.
  void load(const Reader& in, std::size_t columns);

 private:
  bool is_repeat(const LiveRow& row);
  void add_late(LiveRow row, std::deque<LiveRow>& out);
  void release_first(std::deque<LiveRow>& out);

  bool ordered_;
  double lateness_;
  double slack_;
  bool expects_old_ = false;
  Counts counts_;
  std::vector<std::uint64_t> recent_;  // a ring of the last rows' hashes
  std::size_t next_recent_ = 0;
  double newest_ = -HUGE_VAL;
  double released_ = -HUGE_VAL;
  std::multimap<double, LiveRow> waiting_;
  std::vector<LiveRow> behind_;  // late rows, one after another and rising: perhaps the clock was set back
};

}  // namespace andon::data
