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

/// An hour back, less the step from one sample to the next, as at the end of daylight saving time.
bool is_clock_change(double from, double to);

/// Whether `time` is the midnight that ends the day of `before`, stamped with that day's date as some loggers do.
bool is_early_midnight(double before, double time);
/// Moves such midnights a day on, and says whether there were any. There are no `groups`, or one per row.
bool repair_midnights(std::span<double> times, std::span<const std::size_t> groups);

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
  /// An order that the user has `given` holds. One that a model has `remembered` holds unless the file shows another.
  Verdict verdict(std::optional<DateOrder> given, std::optional<DateOrder> remembered) const;

 private:
  struct Reading {
    StampResolver resolver;
    Trend trend;
    std::size_t unreadable = 0;
    std::optional<double> first;
    double last = 0;
  };

  const Reading& reading(DateOrder order) const { return readings_.at(static_cast<std::size_t>(order)); }
  bool beats(DateOrder one, DateOrder other) const;
  bool is_usual_over(DateOrder one, DateOrder other) const;

  std::array<Reading, 3> readings_;  // by DateOrder
  bool any_open_ = false;
  bool dotted_ = false;
  bool short_years_ = false;
  std::optional<double> first_clock_;
  bool clocks_differ_ = false;
};

/// The rows in time order; equal times keep their order. Where each of the `groups` (none, or one per row) runs one
/// way, an hour that it repeats stays two hours.
std::vector<std::size_t> time_order(std::span<const double> times, std::span<const std::size_t> groups, Clock clock);

}  // namespace andon::data
