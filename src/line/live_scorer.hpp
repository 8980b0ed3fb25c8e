// Scores one asset's messages with one model, and writes what follows into an event log.
#pragma once

#include <memory>

#include "data/stream/row_stream.hpp"
#include "engine/model.hpp"
#include "line/event_log.hpp"
#include "line/feed.hpp"

namespace andon::line {

struct LiveScorerOptions {
  double lateness = 0;
  std::size_t batch = 0;  // the most rows scored at once; 0 for the model's choice
  std::string source;     // as messages name it
  ReadOptions read;
  bool is_file = false;
  std::string topic;                        // that is subscribed to, if any
  const StateStore* state_store = nullptr;  // if rows and images are kept
};

class LiveScorer {
 public:
  virtual ~LiveScorer() = default;

  /// These two throw ErrorCode::bad_data only for a file that cannot be read from its start.
  virtual void take(const Message& message) = 0;
  /// Scores all that need not wait longer. Says whether new readings have come since the last call.
  virtual bool settle(Progress progress) = 0;
  /// Says whether it holds back the first rows of a new file, which may be old ones.
  virtual bool is_holding() const { return false; }
  virtual void stop_holding() {}
  /// Gives the usual time between two items in seconds, or 0 if it is unknown.
  virtual double usual_step() const { return 0; }
  /// Ends the open anomaly.
  virtual void end_anomaly() {}
  /// Ends all that it has found, because the next rows do not follow from the last.
  virtual void interrupt() { end_anomaly(); }
  /// Takes in what people have said of its cases.
  virtual void follow_answers() {}

  /// These three may be called only after `settle`.
  virtual void store(const std::string& /*asset*/, bool /*is_catching_up*/) {}
  virtual void save(Writer out) const = 0;
  /// What depends on the model's fit is taken only if that is the same.
  virtual void load(const Reader& in, bool same_fit) = 0;
};

/// Reads messages into rows for a model's Session, and counts those that give no row.
class StreamScorer : public LiveScorer {
 public:
  /// `event_log` and `ctx` outlive it.
  StreamScorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx);

  void take(const Message& message) final;
  bool settle(Progress progress) override;
  bool is_holding() const final { return reader_.is_holding(); }
  void stop_holding() final { reader_.stop_holding(); }
  double usual_step() const final;
  void save(Writer out) const override;
  void load(const Reader& in, bool same_fit) override;

 protected:
  /// Scores at least the first of the reader's rows, and takes from the reader those that it has scored.
  virtual void score_rows() = 0;
  /// Copies at most so many of the reader's first rows. A table has a time in every row, or in none.
  const Table& next_batch(std::size_t most);

  ModelPtr model_;
  std::unique_ptr<Session> session_ = model_->start();
  EventLog& event_log_;
  const Context& ctx_;
  Context scoring_ = ctx_;  // cannot be cancelled, so a row that was read is scored
  data::RowStream reader_;

 private:
  enum class MissingCause { old_file, partly_kept, not_kept };

  void note_break(bool is_kept);
  void tell_of_missing(std::size_t count);

  MissingCause missing_cause_ = MissingCause::old_file;
  Table batch_{.schema = reader_.schema()};
};

/// Watches any model of rows. What its session finds is an anomaly, and whatever keeps the session's verdict from being
/// clear is an event too.
std::unique_ptr<LiveScorer> verdict_scorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log,
                                           const Context& ctx);

}  // namespace andon::line
