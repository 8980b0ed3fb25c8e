// Numbers as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

namespace andon::data {

/// Decides only cells such as 1,234 and 1.234. Any other cell shows its own decimal mark.
enum class Decimal {
  point,   // 1234 and 1.234
  comma,   // 1.234 and 1234
  either,  // 1.234 both
};

/// NaN unless the whole cell is a finite number with no decoration and the given decimal mark.
double plain_number(std::string_view cell, Decimal decimal);

/// Also takes thousands separators, + and typographic signs, 5- and (5), and full-width digits. Never infinite or NaN.
std::optional<double> parse_number(std::string_view cell, Decimal decimal);

/// The seconds of 1:02:03.5 or 2:03.5.
std::optional<double> parse_duration(std::string_view cell);

enum class MarkEvidence { none, point, comma, unclear_point, unclear_comma };

/// What a cell that parse_number accepts says about the decimal mark.
MarkEvidence mark_evidence(std::string_view cell);

}  // namespace andon::data
