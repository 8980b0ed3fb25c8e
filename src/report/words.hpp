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

/// Groups the digits, as in 12,000.
std::string grouped(std::size_t count);

/// Shows the decimals that give `scale` two digits, or four digits of the value where `scale` is 0. NaN is a dash.
std::string figure(double value, double scale = 0);

/// Gives a text such as 62% or 0.5%, and never rounds to 0% or 100%.
std::string percent(double share);

/// Gives a text such as "45 s" or "3 h 20 min".
std::string duration(double seconds);

/// Gives the file's own time, or else a text such as "row 12".
std::string when(const Moment& moment, const Schema& schema);

/// Gives the length in time where its unit is known, and else in rows.
std::string length_of(const Event& event, const Schema& schema);

/// Gives a text such as "31 to 33 bar", or one figure where both ends read the same.
std::string range(double low, double high, double scale, std::string_view unit);

/// Gives the unit of the column's cells, or else that in its heading.
std::string_view unit_of(const ColumnSpec& column);

std::string with_unit(const std::string& figure, std::string_view unit);

/// Gives a category's value in quotes.
std::string level(const ColumnSpec& column, double index);

std::string joined(std::span<const std::string> parts, std::string_view separator);

std::string capitalised(std::string text);

}  // namespace andon::report
