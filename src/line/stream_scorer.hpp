#pragma once

#include "data/stream/row_stream.hpp"
#include "line/live_scorer.hpp"

namespace andon::line {

/// What the live scorers of rows share: it reads the messages, and counts those that give no row.
class StreamScorer : public LiveScorer {
 public:
  /// `time_step` is the usual one of the model's rows, or 0.
  StreamScorer(const Schema& schema, bool ordered, double time_step, const LiveScorerOptions& options,
               EventLog& event_log, const Context& ctx);

  void take(const Message& message) final;
  bool settle(Progress progress) final;
  bool is_holding() const final { return reader_.is_holding(); }
  void stop_holding() final { reader_.stop_holding(); }
  double usual_step() const final { return usual_seconds_; }

 protected:
  /// Scores all of the reader's rows, and takes them from it.
  virtual void score_rows() = 0;
  /// Copies at most so many of the reader's first rows. A table has a time in every row, or in none.
  void fill_batch(Table& batch, std::size_t most);

  EventLog& event_log_;
  const Context& ctx_;
  Context scoring_ = ctx_;  // cannot be cancelled, so a row that was read is scored
  data::RowStream reader_;

 private:
  double usual_seconds_;
};

}  // namespace andon::line
