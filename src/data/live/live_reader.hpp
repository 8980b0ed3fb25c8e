// A stream's messages as the rows of a model's table. See docs/line.md.
#pragma once

#include "data/live/message_reader.hpp"
#include "data/live/sequencer.hpp"
#include "data/pivot.hpp"

namespace andon::data {

class LiveReader {
 public:
  /// `time_step` is the model's, or 0. `lateness` is in the same unit. `ctx` outlives it.
  LiveReader(const Schema& schema, bool ordered, double time_step, double lateness, const Context& ctx);

  const Schema& schema() const { return messages_.schema(); }
  const Sequencer::Counts& counts() const { return sequencer_.counts(); }

  /// Whether it held readings. A tag without a time takes `now`, in seconds since 1970. Throws ErrorCode::bad_data.
  bool take(std::string_view topic, std::string_view text, double now);
  /// After so many seconds without readings, it stops waiting for late ones and for a row's other tags.
  void rest(double seconds);
  void expect_old_rows() { sequencer_.expect_old_rows(); }
  /// Whole rows, for the caller to take.
  std::deque<LiveRow>& rows() { return rows_; }

  /// Once the rows are taken.
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  void gather();
  void add(const std::optional<Pivot::Instant>& instant);

  MessageReader messages_;
  Pivot pivot_;
  double lateness_;
  Sequencer sequencer_;
  std::uint64_t numbered_ = 0;
  std::deque<LiveRow> in_order_;
  std::deque<LiveRow> rows_;
};

}  // namespace andon::data
