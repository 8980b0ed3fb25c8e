#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/table.hpp"

namespace andon {

/// 2024-03-13 06:00:00, with a fraction only where there is one; an elapsed time is its number.
std::string format_time(double time, Clock clock);

/// The same day and time of day, that many calendar months on. The last day of a month stays the last.
double months_after(double time, int months);

/// One end of a range typed by the user, on the clock of `schema`, which has a time column. A date alone means the
/// start of that day, or its end if `range_end`. A time without an offset has that of the file's times.
std::optional<double> parse_time_bound(std::string_view text, const Schema& schema, bool range_end);

}  // namespace andon
