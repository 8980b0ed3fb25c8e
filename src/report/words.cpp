#include "report/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/cells/units.hpp"
#include "data/time.hpp"

namespace andon::report {

std::string grouped(std::size_t count) {
  const std::string text = counted(count, "");
  return text.substr(0, text.find(' '));
}

std::string figure(double value, double scale) {
  if (!std::isfinite(value)) return "–";
  if (value == 0) return "0";
  if (!(scale > 0) || std::isinf(scale)) scale = std::abs(value) / 100;
  const double decimals = std::max(0.0, 1 - std::floor(std::log10(scale)));
  if (decimals > 9 || std::abs(value) >= 1e15) return fmt::format("{:.6g}", value);
  std::string text = fmt::format("{:.{}f}", value, static_cast<int>(decimals));
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text == "-0" ? "0" : text;
}

std::string percent(double share) {
  const double points = 100 * share;
  const double from_ends = std::min(points, 10 * (100 - points));
  return figure(points, from_ends > 0 ? from_ends : 10) + '%';
}

std::string duration(double seconds) {
  if (seconds < 1) return figure(1000 * seconds, 1000 * seconds) + " ms";
  if (seconds < 120) return figure(seconds, seconds) + " s";
  const auto two_units = [](double small, double ratio, const char* large_unit, const char* small_unit) {
    const double rest = std::fmod(small, ratio);
    const std::string large = fmt::format("{:.0f} {}", std::floor(small / ratio), large_unit);
    return rest == 0 ? large : fmt::format("{} {:.0f} {}", large, rest, small_unit);
  };
  const double minutes = std::round(seconds / 60);
  if (minutes < 10) return two_units(std::round(seconds), 60, "min", "s");
  if (minutes < 60) return fmt::format("{:.0f} min", minutes);
  if (minutes < 48 * 60) return two_units(minutes, 60, "h", "min");
  return two_units(std::round(minutes / 60), 24, "days", "h");
}

std::string when(const Moment& moment, const Schema& schema) {
  if (!schema.time || std::isnan(moment.time)) return "row " + grouped(moment.row_number);
  const std::string time = format_time(moment.time, schema.time->clock);
  return schema.time->clock == Clock::elapsed ? shortened(schema.time->name, 30) + ' ' + time : time;
}

std::string length_of(const Event& event, const Schema& schema) {
  const double seconds = event.end.time - event.start.time;
  if (schema.time && schema.time->clock != Clock::elapsed && seconds > 0) return duration(seconds);
  return counted(event.end.position - event.start.position + 1, "row");
}

std::string range(double low, double high, double scale, std::string_view unit) {
  const std::string from = figure(low, scale);
  const std::string to = figure(high, scale);
  return with_unit(from == to ? from : from + " to " + to, unit);
}

std::string_view unit_of(const ColumnSpec& column) {
  return column.unit.empty() ? data::split_heading(column.name).unit : column.unit;
}

std::string with_unit(const std::string& figure, std::string_view unit) {
  return unit.empty() ? figure : figure + ' ' + shortened(unit, 40);
}

std::string level(const ColumnSpec& column, double index) {
  if (std::isnan(index) || index < 0 || index >= static_cast<double>(column.levels.size())) return "–";
  return '\'' + shortened(column.levels[static_cast<std::size_t>(index)], 60) + '\'';
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace andon::report
