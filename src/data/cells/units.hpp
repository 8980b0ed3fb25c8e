// Units as plants spell them. UDUNITS-2 would read C and F as coulombs and farads, and lacks barg, gpm, kvar and Nm.
#pragma once

#include <optional>
#include <string_view>

namespace andon::data {

struct UnitConversion {
  double scale = 1;
  double shift = 0;

  double operator()(double value) const { return value * scale + shift; }
};

/// Nothing if the two differ and either is unknown, or if they measure different things. No unit matches any.
std::optional<UnitConversion> unit_conversion(std::string_view from, std::string_view to);

/// Without the brackets of [bar]. A dash is no unit.
std::string_view bare_unit(std::string_view cell);

/// A heading such as "Flow [m3/h]" in its two parts. Round brackets count only around a known unit.
struct NameAndUnit {
  std::string_view name;
  std::string_view unit;
};
NameAndUnit split_heading(std::string_view heading);

/// A cell such as "1.5 kW" in its two parts. The unit is empty if the cell has none.
struct NumberAndUnit {
  std::string_view number;
  std::string_view unit;
};

/// With `any_word`, a short word after a space counts as a unit, although it is no known one, and so does the A of 2A.
NumberAndUnit split_unit(std::string_view cell, bool any_word = false);

/// What a dashboard's 1.2 K or 3 Mil is to be multiplied by.
std::optional<double> multiplier_of(std::string_view suffix);

}  // namespace andon::data
