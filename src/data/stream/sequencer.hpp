#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "core/archive.hpp"
#include "data/stream/stream_row.hpp"

namespace andon::data {

/// Puts a stream's rows in time order as far as it may wait, and drops those that come too late.
class Sequencer {
 public:
  /// A row waits until one comes that is `lateness` later. A reading up to `slack` late takes the last one's time.
  Sequencer(double lateness, double slack) : lateness_(lateness), slack_(slack) {}

  /// A tag that `holds` would keep its old value for ever, so its latest reading counts from now on, however late.
  void add(StreamRow row, bool holds, std::deque<StreamRow>& out);
  /// Gives the rows that wait.
  void flush(std::deque<StreamRow>& out);
  /// Gives up on the late rows that could still have been the start of a clock set back.
  void drop_late() { late += std::exchange(behind_, {}).size(); }

  void save(Writer& out) const;
  /// `columns` is the width of a whole row.
  void load(const Reader& in, std::size_t columns);

  std::size_t late = 0;  // these two are the caller's to clear
  std::size_t clock_changes = 0;

 private:
  void add_late(StreamRow row, std::deque<StreamRow>& out);
  void release(StreamRow row, std::deque<StreamRow>& out);

  double lateness_;
  double slack_;
  double newest_ = -HUGE_VAL;
  double released_ = -HUGE_VAL;
  std::map<std::size_t, double> released_by_tag_;
  std::multimap<double, StreamRow> waiting_;
  std::vector<StreamRow> behind_;  // late rows, one after another and rising: perhaps the clock was set back
};

void save_row(const StreamRow& row, Writer out);
StreamRow load_row(const Reader& in, std::size_t columns);

}  // namespace andon::data
