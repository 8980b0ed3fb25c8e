#include "data/time.hpp"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"

namespace andon {

std::string format_time(double time, Clock clock) {
  constexpr double kLastCalendarSecond = 2.5e11;
  constexpr std::int64_t kMicrosPerDay = 86'400'000'000;
  if (clock == Clock::elapsed || !(std::abs(time) < kLastCalendarSecond)) return fmt::format("{}", time);

  const double whole = std::floor(time);
  const std::int64_t micros = static_cast<std::int64_t>(whole) * 1'000'000 + std::llround((time - whole) * 1e6);
  const std::int64_t of_day = (micros % kMicrosPerDay + kMicrosPerDay) % kMicrosPerDay;
  std::string text;
  if (clock == Clock::calendar) {
    const date::year_month_day day{date::sys_days{date::days{(micros - of_day) / kMicrosPerDay}}};
    text = fmt::format("{:04}-{:02}-{:02} ", int{day.year()}, unsigned{day.month()}, unsigned{day.day()});
  }
  const std::int64_t seconds = of_day / 1'000'000;
  text += fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  const std::int64_t fraction = of_day % 1'000'000;
  if (fraction == 0) return text;
  return text + (fraction % 1000 == 0 ? fmt::format(".{:03}", fraction / 1000) : fmt::format(".{:06}", fraction));
}

double months_after(double time, int months) {
  const double days = std::floor(time / data::kSecondsPerDay);
  const date::year_month_day from{date::sys_days{date::days{static_cast<int>(std::clamp(days, -3e6, 3e6))}}};
  date::year_month_day to = from + date::months{months};
  if (!to.ok() || from == from.year() / from.month() / date::last) to = to.year() / to.month() / date::last;
  return time + (date::sys_days{to} - date::sys_days{from}).count() * data::kSecondsPerDay;
}

std::optional<double> parse_time_bound(std::string_view text, const Schema& schema, bool range_end) {
  text = trim(text);
  const Clock clock = schema.time->clock;
  const auto number = data::parse_number(text, data::Decimal::either);
  if (clock == Clock::elapsed) return number;

  const auto stamp = data::parse_stamp(text);
  if (!stamp) {
    const auto unit = number && clock == Clock::calendar ? data::epoch_units_per_second(*number) : std::nullopt;
    return unit ? std::optional(*number / *unit) : std::nullopt;
  }
  if (stamp->has_date != (clock == Clock::calendar)) return std::nullopt;

  const double day_first = stamp->resolve(DateOrder::day_first);
  const double month_first = stamp->resolve(DateOrder::month_first);
  double time = std::isnan(day_first) ? month_first : day_first;
  if (!std::isnan(day_first) && !std::isnan(month_first) && day_first != month_first && !stamp->dotted) {
    if (!schema.time->date_order) return std::nullopt;
    time = stamp->resolve(*schema.time->date_order);
  }
  if (stamp->short_year && schema.time->date_order == DateOrder::year_first)
    time = stamp->resolve(DateOrder::year_first);
  if (std::isnan(time)) return std::nullopt;
  if (range_end && !stamp->has_clock) time = std::nextafter(time + data::kSecondsPerDay, time);
  if (stamp->zoned || schema.time->offsets.empty()) return time;
  const auto distance = [&](const std::pair<double, double>& known) {
    return std::abs(known.first + known.second - time);
  };
  return time - std::ranges::min(schema.time->offsets, {}, distance).second;
}

}  // namespace andon
