// Which labelled rows are held out together.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"
#include "core/kind.hpp"
#include "data/table.hpp"
#include "tasks/predict/target.hpp"

namespace andon {

// Rows that belong to one unit, such as the readings of one engine or the parts of one lot.

/// A column that may name each row's unit.
struct Units {
  std::string column;
  std::vector<std::uint32_t> of;  // per row. A row without a name is a unit by itself
  bool named = false;             // the column is the id, or is called like a unit
  bool text = false;

  /// Gives the units of some of the rows, in their order.
  Units select(std::span<const std::size_t> rows) const;
};

/// Fewer values are taken for products or machines that will come again, and so for an ordinary input.
inline constexpr std::size_t kLeastUnits = 10;

/// Only the last word counts: "Engine" names a unit, and "Engine speed" does not.
bool named_like_unit(std::string_view name);

Units units_in(const std::string& column, std::span<const std::string> cells);

/// Gives the table's ids, categories and columns of whole numbers.
std::vector<Units> possible_units(const Table& table);

/// Gives the candidate whose rows must be held out together, because a model could recognise a unit and recall its
/// answer. It is empty if there is none. `answers` are of the labelled `rows`, and so is the result.
Units choose_units(std::span<const Units> candidates, std::span<const std::size_t> rows, std::span<const float> answers,
                   std::size_t classes);

enum class Validation {
  shuffled,   // a table's rows, with each class spread evenly
  forward,    // a series' later stretches, each predicted from all that came before it
  stretches,  // a series that cannot be checked forward: each class is cut into stretches
  units,      // whole units, with each class spread evenly
};

struct Folds {
  Validation validation = Validation::shuffled;
  std::vector<std::uint8_t> of;  // per labelled row

  /// Going forward, fold 0 has no past. It is predicted from the rest, and is no test.
  bool is_test(std::size_t fold) const { return validation != Validation::forward || fold > 0; }
  bool teaches(std::size_t row, std::size_t fold) const {
    return validation == Validation::forward && fold > 0 ? of[row] < fold : of[row] != fold;
  }
};

/// `answers` are of the labelled rows, in their order. So are `units`, if there are any, numbered from 0: each then
/// lies in one fold. Warns if a series cannot be checked forward.
Folds make_folds(const Target& target, std::span<const float> answers, std::span<const std::uint32_t> units, Kind kind,
                 const Context& ctx);

}  // namespace andon
