// Scores one asset's messages with one model, and writes what follows into an event log.
#pragma once

#include <memory>

#include "data/reader.hpp"
#include "engine/model.hpp"
#include "line/event_log.hpp"
#include "line/feed.hpp"
#include "line/versions.hpp"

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
  /// Whether it holds back the first rows of a new file, which may be old ones.
  virtual bool is_holding() const { return false; }
  virtual void stop_holding() {}
  /// Between two items, in seconds; 0 if it is unknown.
  virtual double usual_step() const = 0;
  /// Ends the open anomaly.
  virtual void interrupt() = 0;

  /// These follow `settle`.
  virtual void store(const std::string& asset) = 0;
  virtual void save(Writer out) const = 0;
  /// What depends on the model's fit is taken only if that is the same.
  virtual void load(const Reader& in, bool same_fit) = 0;
};

/// `event_log` and `ctx` outlive it.
std::unique_ptr<LiveScorer> live_scorer_for(DetectorModel model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx);
std::unique_ptr<LiveScorer> live_scorer_for(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx);
std::unique_ptr<LiveScorer> live_scorer_for(ImageModel model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx);

}  // namespace andon::line
