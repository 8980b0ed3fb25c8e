// What a whole column of times says about the order of its date fields and of its rows.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "data/cells/stamp.hpp"

namespace andon::data {

/// Follows a run of times in constant memory.
class Trend {
 public:
  void add(double time);

  /// Never falls, but for a clock put back once a season.
  bool rising() const { return falls_ == repeats_.count; }
  bool falling() const { return rises_ == reversed_repeats_.count; }
  /// Where a rising run first goes back.
  std::optional<double> repeated_hour() const;
  double travel() const { return travel_; }

 private:
  struct Repeats {
    void note(double from, double to);
    std::size_t count = 0;
    double first = 0;
    double last = 0;
  };

  double previous_ = std::numeric_limits<double>::quiet_NaN();
  std::size_t rises_ = 0;
  std::size_t falls_ = 0;
  Repeats repeats_;
  Repeats reversed_repeats_;
  double travel_ = 0;
};

/// Turns stamps into times, one row after another.
class StampResolver {
 public:
  StampResolver(Clock clock, DateOrder order) : clock_(clock), order_(order) {}
  /// NaN where there is none.
  double resolve(const Stamp& stamp);

 private:
  Clock clock_;
  DateOrder order_;
  double previous_ = std::numeric_limits<double>::quiet_NaN();
};

/// Reads a column under every date order at once.
class TimeSurvey {
 public:
  struct Verdict {
    DateOrder order = DateOrder::day_first;
    bool shown = false;      // by the file or the model
    bool ambiguous = false;  // another order gives other dates, and fits as well
    Trend trend;
    std::optional<double> first;  // readable time
  };

  explicit TimeSurvey(Clock clock);
  void add(const Stamp& stamp);
  Verdict verdict(std::optional<DateOrder> remembered) const;

 private:
  struct Reading {
    StampResolver resolver;
    Trend trend;
    std::size_t unreadable = 0;
    std::optional<double> first;
  };

  std::array<Reading, 3> readings_;  // by DateOrder
  bool orders_differ_ = false;
  bool any_open_ = false;
  bool dotted_ = false;
  bool twelve_hour_ = false;
  bool any_clock_ = false;
};

/// The rows in time order; equal times keep their order. Where each of the `groups` (none, or one per row) runs one
/// way, an hour that it repeats stays two hours.
std::vector<std::size_t> time_order(std::span<const double> times, std::span<const std::size_t> groups, Clock clock);

}  // namespace andon::data
