#include "data/cells/number.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kLongestNumber = 400;
constexpr auto kNone = std::string_view::npos;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != kNone; at = text.find(from, at)) text.replace(at, from.size(), to);
}

/// Takes the sign off `text`; true if it was a minus.
bool strip_sign(std::string_view& text) {
  if (text.size() < 2) return false;
  if (text.front() == '(' && text.back() == ')') {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  if (text.front() == '-' || text.front() == '+') {
    const bool minus = text.front() == '-';
    text = trim(text.substr(1));
    return minus;
  }
  if (text.back() != '-') return false;
  text = trim(text.substr(0, text.size() - 1));
  return true;
}

/// 1,234 or 12,345,678, or the Indian 12,34,567.
bool is_grouped(std::string_view digits, char separator) {
  const std::size_t first = digits.find(separator);
  if (first == 0 || first > 3 || digits.front() == '0' || !all_digits(digits.substr(0, first))) return false;
  for (std::size_t at = first; at != kNone;) {
    const std::size_t next = digits.find(separator, at + 1);
    const std::string_view group = digits.substr(at + 1, next == kNone ? kNone : next - at - 1);
    const bool lakh = group.size() == 2 && separator == ',' && next != kNone;
    if (!all_digits(group) || (group.size() != 3 && !lakh)) return false;
    at = next;
  }
  return true;
}

}  // namespace

double plain_number(std::string_view cell, Decimal decimal) {
  static constexpr std::array kOptions{fast_float::parse_options{fast_float::chars_format::general, '.'},
                                       fast_float::parse_options{fast_float::chars_format::general, ','}};
  const fast_float::parse_options& options = kOptions[decimal == Decimal::comma ? 1 : 0];
  const char* const begin = cell.data();
  const char* const end = begin + cell.size();
  double value = 0;
  const auto result = fast_float::from_chars_advanced(begin, end, value, options);
  const bool whole = result.ec == std::errc() && result.ptr == end && std::isfinite(value);
  return whole ? value : std::numeric_limits<double>::quiet_NaN();
}

MarkEvidence mark_evidence(std::string_view cell) {
  strip_sign(cell);
  const std::size_t last = cell.find_last_of(".,");
  if (last == kNone) return MarkEvidence::none;
  const bool comma = cell[last] == ',';
  if (cell.find(cell[last]) != last) return comma ? MarkEvidence::point : MarkEvidence::comma;
  if (is_grouped(cell, cell[last])) return comma ? MarkEvidence::unclear_comma : MarkEvidence::unclear_point;
  return comma ? MarkEvidence::comma : MarkEvidence::point;
}

std::optional<double> parse_number(std::string_view cell, Decimal decimal) {
  if (const double plain = plain_number(cell, decimal); !std::isnan(plain)) return plain;
  if (cell.empty() || cell.size() > kLongestNumber || is_letter(cell.front())) return std::nullopt;

  std::string normal(cell);
  if (!is_ascii(cell)) {
    normal = fold(cell);
    for (const std::string_view dash : {"\u2212", "\u2013"}) replace_all(normal, dash, "-");
    replace_all(normal, "\u2019", "'");
  }
  std::string_view body = normal;
  const bool negative = strip_sign(body);
  if (body.empty() || (!is_digit(body.front()) && body.front() != '.' && body.front() != ',')) return std::nullopt;

  const MarkEvidence evidence = mark_evidence(body);
  const bool comma = evidence == MarkEvidence::comma ||
                     (evidence == MarkEvidence::unclear_comma && decimal != Decimal::point) ||
                     (evidence == MarkEvidence::unclear_point && decimal == Decimal::comma);
  const std::string_view whole = body.substr(0, body.find(comma ? ',' : '.'));
  std::string digits(whole);
  if (const std::size_t at = whole.find_first_of(".,' "); at != kNone) {
    if (!is_grouped(whole, whole[at])) return std::nullopt;
    std::erase(digits, whole[at]);
  }
  digits += body.substr(whole.size());
  const double value = plain_number(digits, comma ? Decimal::comma : Decimal::point);
  if (std::isnan(value)) return std::nullopt;
  return negative ? -value : value;
}

std::optional<double> parse_duration(std::string_view cell) {
  double seconds = 0;
  int fields = 0;
  for (std::size_t colon = cell.find(':'); colon != kNone; colon = cell.find(':')) {
    if (++fields > 2 || !all_digits(cell.substr(0, colon))) return std::nullopt;
    seconds = 60 * (seconds + plain_number(cell.substr(0, colon), Decimal::point));
    cell.remove_prefix(colon + 1);
  }
  const double last = plain_number(cell, cell.find(',') == kNone ? Decimal::point : Decimal::comma);
  if (fields == 0 || last < 0 || last >= 60 || std::isnan(seconds + last)) return std::nullopt;
  return seconds + last;
}

}  // namespace andon::data
