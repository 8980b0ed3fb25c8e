// The watch of one asset, by itself as `andon watch` or as one of a service's many. See docs/line.md.
#pragma once

#include "data/reader.hpp"
#include "line/event_log.hpp"
#include "line/feed.hpp"
#include "line/receiver.hpp"
#include "methods/neural/options.hpp"

namespace andon::line {

/// A text that is empty was not given.
struct WatchRequest {
  std::string model;  // a file, or an asset's name
  std::string source = "-";
  std::string topic;  // the filter behind a host's feed
  std::string asset;
  std::string area;
  std::string to;
  std::shared_ptr<Receiver> receiver;  // at that address
  std::string state;
  ReadOptions read;
  bool once = false;
  bool afresh = false;
  bool events_only = false;
  bool post_scores = false;
  double lateness = 0;
  std::optional<double> silence;  // seconds; 0 for never
  std::size_t batch = 0;
  std::optional<double> false_alarm_rate;
  NeuralOptions neural;
  std::function<void(std::string_view lines)> print;
  std::function<void(const std::string& news)> on_news;
};

struct Watched {
  Tally tally;  // since it was started
  std::size_t undelivered = 0;
};

/// Watches until the source ends or `ctx` is cancelled. `ctx` is called from two threads.
Watched watch(const WatchRequest& request, const Context& ctx);

/// Takes what a watch finds.
class Outlet {
 public:
  struct Wishes {
    bool scores = false;
    bool expected_values = false;
    bool arrivals = false;         // with the score of each picture
    bool events_as_lines = false;  // and else they are posted
  };

  explicit Outlet(Wishes own) : wishes(own) {}
  virtual ~Outlet() = default;

  /// Takes JSON Lines. It is called without any once new messages have been posted.
  virtual void emit(std::string_view lines) = 0;
  /// Is called for each message of an event or a case, inside the transaction that stores it.
  virtual void post(const StateStore& /*state_store*/, const Json& /*message*/, bool /*has_cases*/) {}

  const Wishes wishes;
};

/// What a service lends to one of its watches. The watch is used only by the thread of `state_store`.
struct WatchHost {
  const StateStore& state_store;
  std::unique_ptr<Outlet> outlet;
  std::unique_ptr<Feed> feed;  // of messages with topics; without one, the request's source is opened
  double store_seconds = 1;    // after which progress is stored, even if nothing has been found
};

class HostedWatch {
 public:
  virtual ~HostedWatch() = default;

  /// Scores what has come, without waiting, and says whether more has. After it throws, only the stored state counts.
  virtual bool advance() = 0;
  /// Stores its progress, from which a later watch goes on.
  virtual void suspend() = 0;
};

/// The request's model is an absolute path, or the asset's name. `ctx` outlives the watch.
std::unique_ptr<HostedWatch> hosted_watch(WatchRequest request, WatchHost host, const Context& ctx);

}  // namespace andon::line
