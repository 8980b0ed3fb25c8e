#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pipeline/model.hpp"

namespace andon {

/// The largest of `weights`, one per schema column, as shares of their sum.
std::vector<Share> leading_shares(std::span<const double> weights);

/// Groups a series' alarms into events as the rows arrive.
class EventTracker {
 public:
  explicit EventTracker(const Model& model);

  /// Takes the next scored row, and returns the event that has just ended, if one has.
  std::optional<Event> add(const Moment& moment, float score, bool alarm, std::span<const float> shares);
  /// The open event, as far as it has come.
  std::optional<Event> so_far() const;
  /// Ends the open event, at the end of the data or at a break in it.
  std::optional<Event> close();

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  const Model& model_;
  std::size_t lull_rows_;  // without an alarm, that end an event
  std::optional<Event> open_;
  std::vector<double> blame_;
  double last_time_ = NAN;
};

}  // namespace andon
