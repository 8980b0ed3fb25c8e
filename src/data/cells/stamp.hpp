// Dates and times as plant files spell them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "data/table.hpp"

namespace andon::data {

inline constexpr double kSecondsPerDay = 86400;
/// 1 January 1970 as a spreadsheet's day number.
inline constexpr double kSpreadsheetEpoch = 25569;

/// A time as written, whose date may await the order of its fields. The default is no time at all.
struct Stamp {
  double seconds = std::numeric_limits<double>::quiet_NaN();  // since 1970, or since midnight while `open`
  std::array<std::uint16_t, 3> fields{};                      // of an open date, as written
  std::int16_t offset = 0;                                    // minutes by which it was shifted to UTC
  bool open : 1 = false;
  bool dotted : 1 = false;
  bool has_date : 1 = false;
  bool has_clock : 1 = false;
  bool zoned : 1 = false;  // it names UTC or an offset
  bool short_year : 1 = false;

  /// NaN where that order gives no date.
  double resolve(DateOrder order) const;
};

/// A date, a time of day or both. Bare digits count only as yyyymmdd, with or without hhmm or hhmmss. A
/// period, such as 12:00 - 12:15, gives its start.
std::optional<Stamp> parse_stamp(std::string_view cell);

/// 1 for seconds up to 1e9 for nanoseconds, if `count` is a time between 1990 and 2100 in one of them.
std::optional<double> epoch_units_per_second(double count);

/// To the millisecond, which is all that a day number holds.
double from_spreadsheet_days(double days);

}  // namespace andon::data
