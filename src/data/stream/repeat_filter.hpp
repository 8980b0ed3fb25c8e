#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "core/archive.hpp"
#include "data/stream/stream_row.hpp"

namespace andon::data {

/// Drops the rows that a stream has given before: messages that come twice, and the start of a file that was saved
/// again. It remembers only the latest rows. So it holds back the first rows of a new file: if they lead up to rows
/// that it remembers, they are old too, and otherwise they are new.
class RepeatFilter {
 public:
  /// Within a cycle, rows may rightly have the same id, time and readings.
  explicit RepeatFilter(bool has_cycles = false) : has_cycles_(has_cycles) {}

  void start_file(std::deque<StreamRow>& out);
  void add(StreamRow row, std::deque<StreamRow>& out);
  /// Gives the held rows once the new file has stopped growing fast. `now` is in seconds.
  void rest(double now, std::deque<StreamRow>& out);
  void flush(std::deque<StreamRow>& out);
  bool is_holding() const { return !held_.empty(); }

  void save(Writer& out) const;
  void load(const Reader& in, std::size_t columns);

  std::size_t repeated = 0;  // the caller's to clear

 private:
  bool is_anonymous(const StreamRow& row) const { return has_cycles_ || (std::isnan(row.time) && row.id.empty()); }
  std::uint64_t key_of(const StreamRow& row);
  void remember(std::uint64_t key);
  void pass(StreamRow row, std::uint64_t key, std::deque<StreamRow>& out);

  std::vector<std::uint64_t> recent_;  // a ring of the last rows' keys
  std::size_t next_recent_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> counts_;  // of those keys
  std::vector<std::uint64_t> run_;  // hashes of the last rows that differed from the one before
  double newest_ = -HUGE_VAL;
  std::uint64_t first_key_ = 0;  // of the first row of this file, and of the last one
  std::uint64_t earlier_first_key_ = 0;
  bool seeking_ = false;  // the place in a new file from which its rows are new
  bool found_old_ = false;
  std::deque<std::pair<std::uint64_t, StreamRow>> held_;
  std::size_t newly_held_ = 0;
  double looked_at_ = NAN;
  bool has_cycles_;
};

}  // namespace andon::data
