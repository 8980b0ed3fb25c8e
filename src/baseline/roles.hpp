// The parts that a series' columns play: what drives the machine, when it runs, and which mode it is in.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"

namespace andon {

inline constexpr double kUsualFalseCases = 12;  // a year
inline constexpr std::size_t kMostContext = 16;
inline constexpr std::size_t kMostModes = 32;

/// What the user said about the machine. An empty role is inferred, and `none` means that there is no such column.
struct MachineOptions {
  std::vector<std::string> context;
  std::optional<std::string> running;
  std::optional<std::string> mode;
  std::vector<std::string> limits;
  std::optional<double> false_cases;

  bool operator==(const MachineOptions&) const = default;
};

/// A comparison of one column with a value, such as `Speed > 100`.
struct Condition {
  enum class Comparison { above, at_least, below, at_most, equal, unequal };

  std::size_t column = 0;
  Comparison comparison = Comparison::above;
  double value = 0;
  bool is_level = false;  // `value` is then the place of one of a category's levels

  /// Gives nothing for a row without a reading.
  std::optional<bool> holds(const Table& table, std::size_t row) const;
  std::optional<bool> holds(double reading) const;
  bool is_upper_limit() const { return comparison == Comparison::above || comparison == Comparison::at_least; }
  std::string text(const Schema& schema) const;
};

/// Reads conditions that are joined by `and`. Its errors name `flag`.
std::vector<Condition> parse_conditions(std::string_view text, const Schema& schema, std::string_view flag);
std::string conditions_text(std::span<const Condition> conditions, const Schema& schema);
void save_conditions(std::span<const Condition> conditions, std::string_view key, Writer& out);
std::vector<Condition> load_conditions(const Reader& in, std::string_view key, const Schema& schema);

/// Finds the column that the user named with `flag`. Throws ErrorCode::bad_usage.
std::size_t column_for(const Schema& schema, std::string_view name, std::string_view flag);
/// Says whether the user wrote `none`, and no column has that name.
bool means_none(std::string_view text, const Schema& schema);

struct ContextColumn {
  std::size_t column = 0;
  bool is_weather = false;  // its effect is taken as linear, and so holds outside the learnt range
};

struct Roles {
  std::vector<ContextColumn> context;
  std::vector<Condition> running;  // all of them hold while the machine runs
  std::optional<std::size_t> mode;
  std::vector<Condition> limits;
  // Whether the user named each role.
  bool context_given = false;
  bool running_given = false;
  bool mode_given = false;

  bool has_context() const { return !context.empty() || mode; }
  /// Whether the column is context or the mode, and so is no fault itself.
  bool is_input(std::size_t column) const;

  void save(Writer out) const;
  static Roles load(const Reader& in, const Schema& schema);
};

/// Has only the roles that the user named. Throws ErrorCode::bad_usage.
Roles given_roles(const MachineOptions& options, const Schema& schema);

/// A number's reading, or the number that a category's value spells. It is NaN for a gap and for any other value.
double number_at(const Table& table, std::size_t column, std::size_t row);

}  // namespace andon
