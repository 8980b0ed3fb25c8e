#include "agents/healthy_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/time.hpp"

namespace andon {
namespace {

std::optional<double> parse_count(std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return static_cast<double>(count);
}

std::string extent_of(const Table& table) {
  if (table.times.empty()) return "The file has " + counted(table.rows(), "row");
  const auto [first, last] = std::ranges::minmax(table.times);
  return fmt::format("The file has {}, from {} to {}{}", counted(table.rows(), "row"),
                     format_time(first, table.schema.time->clock), format_time(last, table.schema.time->clock),
                     table.schema.time->offsets.empty() ? "" : " UTC");
}

/// Sets the marks of the rows in a range, and says whether it has any.
bool mark_range(std::string_view flag, const std::string& range, const Table& table, bool mark,
                std::vector<bool>& marks) {
  const std::size_t dots = range.find("..");
  const bool by_time = dots != std::string::npos && !table.times.empty();
  const auto bound = [&](std::string_view text, bool is_end) {
    text = trim(text);
    if (text.empty() && dots != std::string::npos) return is_end ? HUGE_VAL : -HUGE_VAL;
    if (const auto value = by_time ? parse_time_bound(text, table.schema, is_end) : parse_count(text)) return *value;
    throw Error(ErrorCode::bad_usage,
                fmt::format("{}: '{}' is not a {}", flag, text, by_time ? "time" : "number of rows"),
                table.times.empty() ? "The file has no time column: give a count such as 400, or rows such as 101..500"
                                    : "Give a count such as 400, or times such as 2024-03-01..2024-03-07T12:00");
  };
  const std::string_view text = range;
  const double from = dots == std::string::npos ? 1 : bound(text.substr(0, dots), false);
  const double to = bound(dots == std::string::npos ? text : text.substr(dots + 2), true);

  bool has_rows = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double place = by_time ? table.times[row] : static_cast<double>(row + 1);
    if (place < from || place > to) continue;
    marks[row] = mark;
    has_rows = true;
  }
  return has_rows;
}

}  // namespace

std::vector<std::size_t> healthy_rows(const RunRequest& request, const Table& table, const Context& ctx) {
  const auto refuse = [&](std::string_view flag, std::span<const std::string> ranges, std::string_view fault) {
    throw Error(ErrorCode::bad_usage, fmt::format("{} {} {}", flag, fmt::join(ranges, ", "), fault),
                extent_of(table) + (flag == "--healthy" ? "; name a healthy part of them" : "; exclude fewer of them"));
  };
  std::vector<bool> is_healthy(table.rows(), !request.healthy);
  for (const std::string& range : request.healthy.texts) {
    if (!mark_range("--healthy", range, table, true, is_healthy)) refuse("--healthy", {&range, 1}, "holds no rows");
  }
  // In a fleet, one range serves assets whose files may not all reach it.
  for (const std::string& range : request.exclude.texts) {
    if (!mark_range("--exclude", range, table, false, is_healthy))
      ctx.warn(fmt::format("The excluded range {} holds no rows. {}.", shortened(range), extent_of(table)));
  }
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (is_healthy[row]) rows.push_back(row);
  }
  if (request.exclude && rows.empty()) refuse("--exclude", request.exclude.texts, "leaves no rows to learn from");
  if (request.healthy && rows.size() == table.rows())
    refuse("--healthy", request.healthy.texts, "leaves no rows to score");
  return rows;
}

}  // namespace andon
