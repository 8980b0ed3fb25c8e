// Numbers, times and names as a reader wants them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "data/table.hpp"
#include "engine/scores.hpp"

namespace andon::report {

/// 12,000
std::string grouped(std::size_t count);

/// With the decimals that show `scale` to two digits, or four digits of the value where `scale` is 0. NaN is a dash.
std::string figure(double value, double scale = 0);

/// 62%; 0.5%. Never rounded to 0% or 100%.
std::string percent(double share);

/// 45 s; 3 h 20 min
std::string duration(double seconds);

/// The file's own time, else "row 12".
std::string when(const Moment& moment, const Schema& schema);

/// In time where its unit is known, else in rows.
std::string length_of(const Event& event, const Schema& schema);

/// "31 to 33 bar", or one figure where both ends read the same.
std::string range(double low, double high, double scale, std::string_view unit);

std::string with_unit(const std::string& figure, std::string_view unit);

/// A category's value, in quotes.
std::string level(const ColumnSpec& column, double index);

std::string joined(std::span<const std::string> parts, std::string_view separator);

std::string capitalised(std::string text);

}  // namespace andon::report
