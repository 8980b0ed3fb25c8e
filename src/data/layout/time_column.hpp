#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/layout/records.hpp"

namespace andon::data {

/// Where a file keeps its time, and how it spells it.
struct TimeColumn {
  enum class Form { text, epoch, spreadsheet_days, elapsed };

  std::size_t column = 0;
  std::optional<std::size_t> clock_column;  // where `column` holds only the date
  Form form = Form::text;
  Clock clock = Clock::calendar;
  Decimal decimal = Decimal::point;
  bool has_periods = false;  // what reads as the offset of 04:45-05:00 is the end of a period

  Stamp read(const Row& row) const;
};

/// Whether most of the column's sample is dates or times in text.
bool holds_stamps(const Records& records, std::size_t column);

/// Whether it is times such as 0:01:30 that neither rise nor fall from row to row.
bool holds_durations(const Records& records, std::size_t column);

/// The time axis among the `free` columns: `named` if that holds times of any kind, and with no `named` the likeliest.
/// `expected` is a model's time, or null. It settles what plain numbers mean.
std::optional<TimeColumn> find_time_column(const Records& records, const std::vector<bool>& free,
                                           std::optional<std::size_t> named, const TimeSpec* expected);

}  // namespace andon::data
