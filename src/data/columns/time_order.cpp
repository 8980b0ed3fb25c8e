#include "data/columns/time_order.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <tuple>

namespace andon::data {
namespace {

constexpr double kHour = 3600;

constexpr std::array kDateOrders{DateOrder::day_first, DateOrder::month_first, DateOrder::year_first};
constexpr double kEarliestDate = 3e8;  // smaller times are elapsed ones

}  // namespace

bool is_clock_change(double from, double to) {
  return from - to >= kHour / 2 && from - to < kHour && to > kEarliestDate;
}

bool is_early_midnight(double before, double time) {
  return time > kEarliestDate && before - time >= 12 * kHour && before - time < kSecondsPerDay &&
         std::fmod(time, kSecondsPerDay) == 0;
}

bool repair_midnights(std::span<double> times, std::span<const std::size_t> groups) {
  struct Recent {
    double before = NAN;
    double* last = nullptr;
  };
  std::vector<Recent> recents(groups.empty() ? 1 : std::ranges::max(groups) + 1);
  bool any = false;
  const auto repair = [&](const Recent& recent, double after) {
    if (recent.last == nullptr) return;
    const double time = *recent.last;
    // The other neighbour tells it from a day that starts again, as in a file that is sorted by machine.
    const bool rising = is_early_midnight(recent.before, time) && !(after < time + kSecondsPerDay);
    const bool falling = is_early_midnight(after, time) && recent.before > time + kSecondsPerDay;
    if (!rising && !falling) return;
    *recent.last += kSecondsPerDay;
    any = true;
  };
  for (std::size_t row = 0; row < times.size(); ++row) {
    Recent& recent = recents[groups.empty() ? 0 : groups[row]];
    repair(recent, times[row]);
    recent = {recent.last != nullptr ? *recent.last : NAN, &times[row]};
  }
  for (const Recent& recent : recents) repair(recent, NAN);
  return any;
}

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
    dotted_ |= stamp.dotted;
    short_years_ |= stamp.short_year;
    if (!first_clock_) first_clock_ = stamp.seconds;
    clocks_differ_ |= stamp.seconds != first_clock_;
  }
  for (Reading& reading : readings_) {
    const double time = reading.resolver.resolve(stamp);
    if (std::isnan(time)) {
      ++reading.unreadable;
      continue;
    }
    reading.trend.add(time);
    if (!reading.first) reading.first = time;
    reading.last = time;
  }
}

/// Whether the file itself shows that `one` is right and `other` is not.
bool TimeSurvey::beats(DateOrder one, DateOrder other) const {
  if (reading(one).unreadable != reading(other).unreadable) return reading(one).unreadable < reading(other).unreadable;
  // Without times of day, the firsts of twelve months are as even as twelve days of January. Years of them are not.
  const bool years = one == DateOrder::year_first || other == DateOrder::year_first;
  const double margin = clocks_differ_ ? 2 : years ? 100 : HUGE_VAL;
  return reading(one).trend.travel() < reading(other).trend.travel() / margin;
}

/// Dotted dates start with the day. A short year stands last, unless the other reading is the more recent past.
bool TimeSurvey::is_usual_over(DateOrder one, DateOrder other) const {
  if (other != DateOrder::year_first) return dotted_ && one == DateOrder::day_first;
  const double rival = reading(other).last;
  return !short_years_ || rival < reading(one).last || rival > static_cast<double>(std::time(nullptr)) + kSecondsPerDay;
}

TimeSurvey::Verdict TimeSurvey::verdict(std::optional<DateOrder> given, std::optional<DateOrder> remembered) const {
  DateOrder order = given.value_or(remembered.value_or(DateOrder::day_first));
  for (const DateOrder other : kDateOrders) {
    if (!given && beats(other, order)) order = other;
  }
  bool shown = any_open_;
  bool ambiguous = false;
  for (const DateOrder other : kDateOrders) {
    if (other == order || given || order == remembered || beats(order, other) || is_usual_over(order, other)) continue;
    shown = false;
    ambiguous |= reading(other).first != reading(order).first || reading(other).last != reading(order).last;
  }
  return {.order = order,
          .shown = shown,
          .ambiguous = ambiguous,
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
