// `andon watch`. See docs/line.md.
#pragma once

#include "data/reader.hpp"
#include "line/event_log.hpp"
#include "methods/neural/options.hpp"

namespace andon::line {

/// A text that is empty was not given.
struct WatchRequest {
  std::string model;  // a file, or an asset's name
  std::string source = "-";
  std::string asset;
  std::string area;
  std::string to;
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

}  // namespace andon::line
