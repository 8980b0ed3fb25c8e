// Rows that belong to one unit, such as the readings of one engine or the parts of one lot.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"

namespace andon {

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

}  // namespace andon
