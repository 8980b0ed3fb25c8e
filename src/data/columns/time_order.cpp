#include "data/columns/time_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace andon::data {
namespace {

constexpr double kHour = 3600;

/// An hour back, less the step from one sample to the next. Times too small for a date have no daylight saving.
bool is_clock_change(double from, double to) { return from - to >= kHour / 2 && from - to < kHour && to > 3e8; }

}  // namespace

void Trend::Repeats::note(double from, double to) {
  constexpr double kSeason = 100 * kSecondsPerDay;
  if (!is_clock_change(from, to) || (count > 0 && std::abs(to - last) < kSeason)) return;
  if (count++ == 0) first = to;
  last = to;
}

void Trend::add(double time) {
  if (time > previous_) {
    ++rises_;
    reversed_repeats_.note(time, previous_);
    travel_ += time - previous_;
  } else if (time < previous_) {
    ++falls_;
    repeats_.note(previous_, time);
    travel_ += previous_ - time;
  }
  previous_ = time;
}

std::optional<double> Trend::repeated_hour() const {
  return rising() && repeats_.count > 0 ? std::optional(repeats_.first) : std::nullopt;
}

double StampResolver::resolve(const Stamp& stamp) {
  double time = stamp.resolve(order_);
  if (clock_ != Clock::time_of_day || std::isnan(time)) return time;
  // A long way back is past midnight; so is a very long way on, in a file that runs newest first.
  if (!std::isnan(previous_)) time += kSecondsPerDay * std::ceil((previous_ - 6 * kHour - time) / kSecondsPerDay);
  previous_ = time;
  return time;
}

TimeSurvey::TimeSurvey(Clock clock)
    : readings_{Reading{{clock, DateOrder::day_first}}, Reading{{clock, DateOrder::month_first}},
                Reading{{clock, DateOrder::year_first}}} {}

void TimeSurvey::add(const Stamp& stamp) {
  if (stamp.open) {
    any_open_ = true;
    orders_differ_ |= stamp.fields[0] != stamp.fields[1];
    dotted_ |= stamp.dotted;
    twelve_hour_ |= stamp.twelve_hour;
    any_clock_ |= stamp.has_clock;
  }
  for (Reading& reading : readings_) {
    const double time = reading.resolver.resolve(stamp);
    if (std::isnan(time)) {
      ++reading.unreadable;
      continue;
    }
    reading.trend.add(time);
    if (!reading.first) reading.first = time;
  }
}

TimeSurvey::Verdict TimeSurvey::verdict(std::optional<DateOrder> remembered) const {
  const auto reading = [&](DateOrder order) -> const Reading& { return readings_.at(static_cast<std::size_t>(order)); };
  const auto beats = [&](DateOrder one, DateOrder other) {
    if (reading(one).unreadable != reading(other).unreadable)
      return reading(one).unreadable < reading(other).unreadable;
    if (dotted_ && (one == DateOrder::day_first || other == DateOrder::day_first)) return one == DateOrder::day_first;
    return reading(one).trend.travel() * 2 < reading(other).trend.travel();
  };
  DateOrder order = twelve_hour_ ? DateOrder::month_first : DateOrder::day_first;
  if (remembered) order = *remembered;
  for (const DateOrder other : {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
    if (beats(other, order)) order = other;
  }
  const DateOrder rival = order == DateOrder::day_first ? DateOrder::month_first : DateOrder::day_first;
  // The firsts of twelve months are as even as twelve days of January.
  const bool weak = !any_clock_ && !dotted_ && reading(order).unreadable == reading(rival).unreadable;
  const bool shown = any_open_ && ((beats(order, rival) && !weak) || order == remembered);
  return {.order = order,
          .shown = shown,
          .ambiguous = orders_differ_ && !shown,
          .trend = reading(order).trend,
          .first = reading(order).first};
}

std::vector<std::size_t> time_order(std::span<const double> times, std::span<const std::size_t> groups, Clock clock) {
  const auto group_of = [&](std::size_t row) { return groups.empty() ? 0 : groups[row]; };
  std::vector<Trend> trends(groups.empty() ? 1 : std::ranges::max(groups) + 1);
  for (std::size_t row = 0; row < times.size(); ++row) trends[group_of(row)].add(times[row]);
  const bool rising = std::ranges::all_of(trends, &Trend::rising);
  const bool falling = !rising && std::ranges::all_of(trends, &Trend::falling);

  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  if (falling) std::ranges::reverse(order);
  if (groups.empty() && (rising || falling)) return order;

  // The second pass through an hour sorts as that hour's last instant, and among itself by time.
  std::vector<double> keys(times.begin(), times.end());
  if ((rising || falling) && clock == Clock::calendar) {
    std::vector<double> latest(trends.size(), -HUGE_VAL);
    for (const std::size_t row : order) {
      double& peak = latest[group_of(row)];
      const double hour_end = (std::floor(times[row] / kHour) + 1) * kHour;
      if (times[row] < peak) {
        keys[row] = std::nextafter(hour_end, 0.0);
        peak = std::max(peak, hour_end);
      }
      peak = std::max(peak, times[row]);
    }
  }
  std::ranges::stable_sort(
      order, [&](std::size_t a, std::size_t b) { return std::tie(keys[a], times[a]) < std::tie(keys[b], times[b]); });
  return order;
}

}  // namespace andon::data
