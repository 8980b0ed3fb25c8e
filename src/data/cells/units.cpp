#include "data/cells/units.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <string>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

/// A value in this unit is `value * scale + shift` in the first unit of its quantity.
struct UnitSpellings {
  std::string_view quantity;
  std::string_view spellings;
  double scale = 1;
  double shift = 0;
};

constexpr double kPsi = 6894.757293168;
constexpr double kGallon = 3.785411784e-3;  // the US one
constexpr double kCubicFoot = 0.028316846592;

// clang-format off
constexpr std::array kUnitTable = std::to_array<UnitSpellings>({
    {"temperature", "K kelvin"}, {"temperature", "°C ºC ℃ C degC gradC celsius", 1, 273.15},
    {"temperature", "°F ºF ℉ F degF fahrenheit", 5.0 / 9, 459.67 * 5 / 9},
    {"pressure", "Pa"}, {"pressure", "hPa mbar", 100}, {"pressure", "kPa", 1e3}, {"pressure", "MPa", 1e6},
    {"pressure", "bar", 1e5}, {"pressure", "psi", kPsi}, {"pressure", "atm", 101325},
    {"pressure", "mmHg Torr", 133.322}, {"pressure", "inHg", 3386.39}, {"pressure", "inH2O inWC", 249.089},
    {"pressure", "mmH2O mmWS", 9.80665},
    {"gauge pressure", "barg bar(g)", 1e5}, {"gauge pressure", "psig", kPsi}, {"gauge pressure", "kPag", 1e3},
    {"absolute pressure", "bara bar(a)", 1e5}, {"absolute pressure", "psia", kPsi},
    {"length", "m"}, {"length", "km", 1e3}, {"length", "cm", 1e-2}, {"length", "mm", 1e-3},
    {"length", "µm μm um micron", 1e-6}, {"length", "in inch", 0.0254}, {"length", "ft", 0.3048},
    {"length", "mil mils thou", 2.54e-5},
    {"time", "s sec secs second seconds"}, {"time", "ms", 1e-3}, {"time", "µs μs us", 1e-6}, {"time", "min mins minute minutes", 60},
    {"time", "h hr hrs hour hours", 3600}, {"time", "d day days", 86400},
    {"mass", "kg"}, {"mass", "g", 1e-3}, {"mass", "mg", 1e-6}, {"mass", "t", 1e3}, {"mass", "lb lbs", 0.45359237},
    {"volume", "m3 m³ m^3"}, {"volume", "l L", 1e-3}, {"volume", "ml mL", 1e-6}, {"volume", "gal", kGallon},
    {"volume", "ft3 ft³", kCubicFoot},
    {"volume/time", "lpm", 1e-3 / 60}, {"volume/time", "gpm", kGallon / 60}, {"volume/time", "cfm", kCubicFoot / 60},
    {"length/time", "ips", 0.0254}, {"length/time", "mph", 0.44704},
    {"frequency", "Hz 1/s"}, {"frequency", "kHz", 1e3}, {"frequency", "rpm 1/min U/min", 1.0 / 60},
    {"power", "W watt watts"}, {"power", "mW", 1e-3}, {"power", "kW", 1e3}, {"power", "MW", 1e6}, {"power", "GW", 1e9},
    {"power", "hp", 745.699872},
    {"apparent power", "VA"}, {"apparent power", "kVA", 1e3}, {"apparent power", "MVA", 1e6},
    {"reactive power", "var"}, {"reactive power", "kvar", 1e3}, {"reactive power", "Mvar", 1e6},
    {"energy", "J"}, {"energy", "kJ", 1e3}, {"energy", "MJ", 1e6}, {"energy", "GJ", 1e9}, {"energy", "Wh", 3600},
    {"energy", "kWh", 3.6e6}, {"energy", "MWh", 3.6e9}, {"energy", "GWh", 3.6e12},
    {"voltage", "V volt volts"}, {"voltage", "µV μV uV", 1e-6}, {"voltage", "mV", 1e-3}, {"voltage", "kV", 1e3},
    {"current", "A amp amps"}, {"current", "µA μA uA", 1e-6}, {"current", "mA", 1e-3}, {"current", "kA", 1e3},
    {"resistance", "Ω Ω ohm"}, {"resistance", "mΩ", 1e-3}, {"resistance", "kΩ kohm", 1e3}, {"resistance", "MΩ", 1e6},
    {"conductance", "S"}, {"conductance", "mS", 1e-3}, {"conductance", "µS μS uS", 1e-6},
    {"force", "N"}, {"force", "kN", 1e3}, {"force", "MN", 1e6}, {"force", "lbf", 4.448221615},
    {"torque", "Nm N·m N*m"}, {"torque", "Ncm", 1e-2}, {"torque", "kNm", 1e3}, {"torque", "lbf·ft ft-lb", 1.355817948},
    {"angle", "° deg"}, {"angle", "rad", 180 / std::numbers::pi},
    {"share", "% pct percent"}, {"share", "ppm", 1e-4}, {"share", "ppb", 1e-7},
    {"data", "B"}, {"data", "kB", 1e3}, {"data", "MB", 1e6}, {"data", "GB", 1e9}, {"data", "KiB", 0x1p10},
    {"data", "MiB", 0x1p20}, {"data", "GiB", 0x1p30},
});
// clang-format on

constexpr std::array kUnitPrefixes = std::to_array<std::pair<std::string_view, double>>(
    {{"", 1}, {"n", 1e-9}, {"µ", 1e-6}, {"μ", 1e-6}, {"m", 1e-3}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}});

/// In mm² the prefix is squared too.
bool is_raised(std::string_view unit) {
  const std::string_view above = unit.substr(0, unit.find('/'));
  return std::ranges::any_of(above, is_digit) || above.ends_with("²") || above.ends_with("³");
}

struct KnownUnit {
  std::string quantity;
  double scale = 1;
  double shift = 0;
};

std::string without_spaces(std::string_view unit) { return replaced(std::string(unit), " ", ""); }

/// Letter case counts only where it tells units apart, as it does mW and MW.
std::optional<KnownUnit> listed_unit(const std::string& unit) {
  const auto known = [](const UnitSpellings& row) {
    return KnownUnit{std::string(row.quantity), row.scale, row.shift};
  };
  for (const UnitSpellings& row : kUnitTable) {
    if (listed(unit, row.spellings)) return known(row);
  }
  std::optional<KnownUnit> found;
  const std::string lower = ascii_lower(unit);
  for (const UnitSpellings& row : kUnitTable) {
    if (!listed(lower, ascii_lower(row.spellings))) continue;
    if (found) return std::nullopt;
    found = known(row);
  }
  return found;
}

std::optional<KnownUnit> known_unit(const std::string& unit) {
  if (auto whole = listed_unit(unit)) return whole;
  const std::size_t slash = unit.find('/');
  if (slash == std::string::npos) return std::nullopt;
  const auto above = listed_unit(unit.substr(0, slash));
  const auto below = listed_unit(unit.substr(slash + 1));
  if (!above || !below) return std::nullopt;
  return KnownUnit{above->quantity + '/' + below->quantity, above->scale / below->scale};
}

}  // namespace

std::optional<UnitConversion> unit_conversion(std::string_view from, std::string_view to) {
  if (from.empty() || to.empty() || from == to) return UnitConversion();
  const auto source = known_unit(without_spaces(from));
  const auto target = known_unit(without_spaces(to));
  if (source && target && source->quantity == target->quantity)
    return UnitConversion{source->scale / target->scale, (source->shift - target->shift) / target->scale};
  if (fold(without_spaces(from)) == fold(without_spaces(to))) return UnitConversion();
  if (source && target) return std::nullopt;
  // Other units may still differ by a prefix alone, as lx and klx do.
  for (const auto& [own, own_scale] : kUnitPrefixes) {
    for (const auto& [other, other_scale] : kUnitPrefixes) {
      const bool same_rest =
          from.starts_with(own) && to.starts_with(other) && from.substr(own.size()) == to.substr(other.size());
      if (same_rest && from.size() > own.size() && is_letter(from[own.size()]) && !is_raised(from))
        return UnitConversion{own_scale / other_scale};
    }
  }
  return std::nullopt;
}

std::string_view bare_unit(std::string_view cell) {
  const bool bracketed =
      (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
  if (bracketed) cell = trim(cell.substr(1, cell.size() - 2));
  return cell == "-" ? "" : cell;
}

std::optional<double> multiplier_of(std::string_view suffix) {
  if (listed(suffix, "k K")) return 1e3;
  if (listed(suffix, "M Mil Mio")) return 1e6;
  return listed(suffix, "G Bil") ? std::optional(1e9) : std::nullopt;
}

NameAndUnit split_heading(std::string_view heading) {
  const std::size_t open = heading.ends_with(']')   ? heading.rfind('[')
                           : heading.ends_with(')') ? heading.rfind('(')
                                                    : 0;
  if (open == 0 || open == std::string_view::npos) return {heading};
  const std::string_view unit = bare_unit(heading.substr(open));
  const bool is_known = !split_unit("1 " + std::string(unit)).unit.empty();
  const bool is_index = unit.find_first_not_of("0123456789") == std::string_view::npos;
  if (!is_known && (heading.back() == ')' || is_index)) return {heading};
  return {trim(heading.substr(0, open)), unit};
}

NumberAndUnit split_unit(std::string_view cell, bool any_word) {
  const auto fixed_space_at = [&](std::size_t at) -> std::size_t {
    return cell.substr(at).starts_with("\u00A0") ? 2 : cell.substr(at).starts_with("\u202F") ? 3 : 0;
  };
  std::size_t digits = 0;  // where the number ends, and the unit starts
  std::size_t end = 0;
  while (end < cell.size()) {
    const bool of_number = std::string_view("0123456789.,+-'").find(cell[end]) != std::string_view::npos;
    const std::size_t size = of_number || cell[end] == ' ' ? 1 : fixed_space_at(end);
    if (size == 0) break;
    end += size;
    if (of_number) digits = end;
  }
  if (digits == 0 || end == cell.size()) return {cell};
  const std::string_view unit = cell.substr(end);
  const bool may_be_code =
      unit.size() == 1 && is_letter(unit.front()) && digits == end && cell.find_first_of(" .,") > end;  // line 2A
  if ((may_be_code && !any_word) || unit.front() == '/') return {cell};
  const auto spells = [&](const UnitSpellings& row) { return listed(unit, row.spellings); };
  const bool is_unit = (any_word && digits < end && unit.size() <= 8) || looks_like_unit(unit) || multiplier_of(unit) ||
                       (unit.size() > 1 && std::ranges::any_of(kUnitTable, spells));
  return is_unit ? NumberAndUnit{trim(cell.substr(0, digits)), unit} : NumberAndUnit{cell};
}

}  // namespace andon::data
