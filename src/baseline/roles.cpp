#include "baseline/roles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/units.hpp"

namespace andon {
namespace {

using Comparison = Condition::Comparison;

constexpr std::array<std::string_view, 6> kSigns{">", ">=", "<", "<=", "=", "!="};  // in the order of Comparison
constexpr std::size_t kMostConditionBytes = 2000;

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// A unit in brackets may be left out or added, as long as only one column then fits.
std::optional<std::size_t> find_column(const Schema& schema, std::string_view given) {
  const std::string_view name = unquoted(given);
  using Form = std::string (*)(std::string_view);
  const std::array<Form, 3> forms{[](std::string_view text) { return std::string(text); }, fold,
                                  [](std::string_view text) { return fold(data::split_heading(text).name); }};
  for (const Form form : forms) {
    const auto fits = [form, wanted = form(name)](const ColumnSpec& column) { return form(column.name) == wanted; };
    if (std::ranges::count_if(schema.columns, fits) == 1)
      return std::ranges::find_if(schema.columns, fits) - schema.columns.begin();
  }
  return std::nullopt;
}

[[noreturn]] void refuse_condition(std::string_view text, std::string_view flag, std::string_view why) {
  throw Error(ErrorCode::bad_usage, fmt::format("The condition '{}' of {} {}", shortened(trim(text)), flag, why),
              "Write a column, then one of > >= < <= = !=, and then a value, such as \"Speed > 100\"");
}

/// A unit after the number is converted to the column's.
std::optional<double> number_for(const ColumnSpec& column, std::string_view text) {
  const auto [digits, unit] = data::split_unit(text, true);
  const std::optional<double> number = data::parse_number(digits, data::Decimal::point);
  const std::optional<data::UnitConversion> conversion =
      data::unit_conversion(unit, column.unit.empty() ? data::split_heading(column.name).unit : column.unit);
  if (!number || !conversion) return std::nullopt;
  return (*conversion)(*number);
}

Condition parse_condition(std::string_view text, const Schema& schema, std::string_view flag) {
  const std::size_t last = text.find_last_of("<>=");
  if (last == std::string_view::npos) refuse_condition(text, flag, "compares nothing");
  const bool is_pair = text[last] == '=' && last > 0 && std::string_view("<>=!").find(text[last - 1]) != text.npos;
  const std::size_t first = is_pair ? last - 1 : last;
  const std::string_view sign = text.substr(first, last + 1 - first);
  const std::string_view value = unquoted(text.substr(last + 1));
  Condition condition{
      .column = column_for(schema, text.substr(0, first), flag),
      .comparison = static_cast<Comparison>(std::ranges::find(kSigns, sign == "==" ? "=" : sign) - kSigns.begin())};
  const ColumnSpec& column = schema.columns[condition.column];
  if (column.type == ColumnType::category && condition.comparison >= Comparison::equal) {
    const auto level = std::ranges::find(column.levels, fold(value), fold);
    if (level == column.levels.end())
      refuse_condition(text, flag, "names none of that column's values, which are " + quoted_list(column.levels));
    condition.is_level = true;
    condition.value = static_cast<double>(level - column.levels.begin());
    return condition;
  }
  if (data::mark_evidence(value) == data::MarkEvidence::unclear_comma)
    refuse_condition(text, flag, "has a comma that may mark thousands or decimals");
  const std::optional<double> number = number_for(column, value);
  if (!number) refuse_condition(text, flag, "does not end in a number in that column's unit");
  condition.value = *number;
  return condition;
}

/// The place of the first ` and ` that follows a comparison, since a column's name may hold that word too.
std::size_t find_conjunction(std::string_view text) {
  for (std::size_t at = text.find_first_of("<>="); at < text.size(); at = text.find(' ', at + 1)) {
    if (text[at] == ' ' && at + 5 <= text.size() && text[at + 4] == ' ' && fold(text.substr(at, 4)) == "and") return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::size_t column_for(const Schema& schema, std::string_view name, std::string_view flag) {
  if (const std::optional<std::size_t> column = find_column(schema, name)) return *column;
  std::vector<std::string> names(schema.columns.size());
  std::ranges::transform(schema.columns, names.begin(), &ColumnSpec::name);
  throw Error(ErrorCode::bad_usage,
              fmt::format("There is no column of readings '{}' for {}", shortened(unquoted(name)), flag),
              "Name one of these: " + quoted_list(names, 30));
}

bool means_none(std::string_view text, const Schema& schema) {
  return fold(text) == "none" && !find_column(schema, text);
}

void save_conditions(std::span<const Condition> conditions, std::string_view key, Writer& out) {
  for (const Condition& condition : conditions) {
    Writer saved = out.append(key);
    saved.count("column", condition.column);
    saved.count("comparison", static_cast<std::size_t>(condition.comparison));
    saved.number("value", condition.value);
    saved.count("is_level", condition.is_level ? 1 : 0);
  }
}

std::vector<Condition> load_conditions(const Reader& in, std::string_view key, const Schema& schema) {
  std::vector<Condition> conditions;
  for (const Reader& saved : in.list(key)) {
    const Condition& condition =
        conditions.emplace_back(saved.count("column", schema.columns.size() - 1),
                                static_cast<Comparison>(saved.count("comparison", kSigns.size() - 1)),
                                saved.number("value"), saved.count("is_level") == 1);
    const auto levels = static_cast<double>(schema.columns[condition.column].levels.size());
    Reader::require(!condition.is_level || (condition.value >= 0 && condition.value < levels), "value");
  }
  return conditions;
}

double number_at(const Table& table, std::size_t column, std::size_t row) {
  const double value = table.values[column][row];
  const ColumnSpec& spec = table.schema.columns[column];
  if (spec.type != ColumnType::category || std::isnan(value)) return value;
  return data::plain_number(spec.levels[static_cast<std::size_t>(value)], data::Decimal::either);
}

std::optional<bool> Condition::holds(const Table& table, std::size_t row) const {
  return holds(is_level ? table.values[column][row] : number_at(table, column, row));
}

std::optional<bool> Condition::holds(double reading) const {
  if (std::isnan(reading)) return std::nullopt;
  const std::array outcomes{reading > value,  reading >= value, reading < value,
                            reading <= value, reading == value, reading != value};
  return outcomes.at(static_cast<std::size_t>(comparison));
}

std::string Condition::text(const Schema& schema) const {
  const ColumnSpec& spec = schema.columns[column];
  return fmt::format("{} {} {}", spec.name, kSigns.at(static_cast<std::size_t>(comparison)),
                     is_level ? spec.levels[static_cast<std::size_t>(value)] : fmt::format("{:.10g}", value));
}

std::vector<Condition> parse_conditions(std::string_view text, const Schema& schema, std::string_view flag) {
  if (text.size() > kMostConditionBytes) refuse_condition(text, flag, "is too long");
  std::vector<Condition> conditions;
  for (std::size_t end = find_conjunction(text); end != std::string_view::npos; end = find_conjunction(text)) {
    conditions.push_back(parse_condition(text.substr(0, end), schema, flag));
    text.remove_prefix(end + std::string_view(" and ").size());
  }
  conditions.push_back(parse_condition(text, schema, flag));
  return conditions;
}

std::string conditions_text(std::span<const Condition> conditions, const Schema& schema) {
  std::string text;
  for (const Condition& condition : conditions) text += (text.empty() ? "" : " and ") + condition.text(schema);
  return text;
}

bool Roles::is_input(std::size_t column) const {
  return mode == column || std::ranges::count(context, column, &ContextColumn::column) > 0;
}

Roles given_roles(const MachineOptions& options, const Schema& schema) {
  Roles roles{.context_given = !options.context.empty(),
              .running_given = options.running.has_value(),
              .mode_given = options.mode.has_value()};
  if (options.mode && !means_none(*options.mode, schema)) roles.mode = column_for(schema, *options.mode, "--mode");
  for (const std::string& name : options.context) {
    if (options.context.size() == 1 && means_none(name, schema)) break;
    const std::size_t column = column_for(schema, name, "--context");
    if (!roles.is_input(column)) roles.context.push_back({column});
  }
  if (roles.context.size() > kMostContext) {
    throw Error(ErrorCode::bad_usage, fmt::format("--context names {}", counted(roles.context.size(), "column")),
                fmt::format("Name at most {}", kMostContext));
  }
  if (options.running && !means_none(*options.running, schema))
    roles.running = parse_conditions(*options.running, schema, "--running");
  for (const std::string& text : options.limits) {
    for (const Condition& limit : parse_conditions(text, schema, "--limit")) {
      if (limit.comparison >= Comparison::equal || schema.columns[limit.column].type != ColumnType::number)
        refuse_condition(text, "--limit", "is no upper or lower limit of a number");
      roles.limits.push_back(limit);
    }
  }
  return roles;
}

void Roles::save(Writer out) const {
  for (const ContextColumn& input : context) {
    Writer saved = out.append("context");
    saved.count("column", input.column);
    saved.count("is_weather", input.is_weather ? 1 : 0);
  }
  save_conditions(running, "running", out);
  save_conditions(limits, "limits", out);
  if (mode) out.count("mode", *mode);
  out.array("given", std::array<std::uint8_t, 3>{context_given, running_given, mode_given});
}

Roles Roles::load(const Reader& in, const Schema& schema) {
  const std::size_t last = schema.columns.size() - 1;
  const auto given = in.array<std::uint8_t>("given", 3);
  Roles roles{.running = load_conditions(in, "running", schema),
              .limits = load_conditions(in, "limits", schema),
              .context_given = given[0] == 1,
              .running_given = given[1] == 1,
              .mode_given = given[2] == 1};
  for (const Reader& saved : in.list("context"))
    roles.context.push_back({saved.count("column", last), saved.count("is_weather") == 1});
  if (in.has("mode")) roles.mode = in.count("mode", last);
  return roles;
}

}  // namespace andon
