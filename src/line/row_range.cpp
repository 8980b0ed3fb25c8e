#include "line/row_range.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/time.hpp"

namespace andon::line {

Range Range::parse(const std::string& text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is no range", shortened(text)),
                "Give FROM..TO, such as \"2024-03-13 06:00..2024-03-13 08:00\"");
  return {text.substr(0, dots), text.substr(dots + 2)};
}

std::pair<std::size_t, std::size_t> rows_in(const KeptRows& kept, const Range& range) {
  const Table& table = kept.table;
  const auto bound = [&](const std::string& text, bool is_end) {
    if (trim(text).empty()) return is_end ? HUGE_VAL : -HUGE_VAL;
    const std::optional<double> value = table.times.empty() ? data::parse_number(text, data::Decimal::point)
                                                            : parse_time_bound(text, table.schema, is_end);
    const std::optional<data::Stamp> stamp = data::parse_stamp(trim(text));
    if (value && stamp && !stamp->zoned && !table.times.empty() && !table.schema.time->offsets.empty()) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("'{}' could be the plant's own time, or UTC as in the events", shortened(text)),
                  "Add its offset, as in 2024-03-13 06:00+01:00, or Z for UTC");
    }
    if (value) return *value;
    throw Error(ErrorCode::bad_usage,
                fmt::format("'{}' cannot be read as the range's '{}'", shortened(text), is_end ? "to" : "from"),
                table.times.empty() ? "Give a row number" : "Give a time such as 2024-03-13 06:00");
  };
  if (table.rows() == 0) throw Error(ErrorCode::bad_usage, "The asset has no rows yet", "Watch it first");
  const double from = bound(range.from, false);
  const double to = bound(range.to, true);
  const auto is_inside = [&](std::size_t row) {
    const double at = table.times.empty() ? static_cast<double>(table.row_numbers[row]) : table.times[row];
    return at >= from && at <= to;
  };
  std::size_t end = table.rows();
  while (end > 0 && !is_inside(end - 1)) --end;
  std::size_t begin = end;
  while (begin > 0 && is_inside(begin - 1)) --begin;
  if (begin < end) return {begin, end};
  const auto shown = [&](std::size_t row) {
    return table.times.empty() ? fmt::format("row {}", table.row_numbers[row])
                               : format_time(table.times[row], table.schema.time->clock);
  };
  throw Error(ErrorCode::bad_usage, "No kept row lies between the range's 'from' and 'to'",
              fmt::format("They run from {} to {}", shown(0), shown(table.rows() - 1)));
}

}  // namespace andon::line
