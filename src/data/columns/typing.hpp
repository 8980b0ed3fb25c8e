// What a column is, judged from all of its cells.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "data/columns/raw_table.hpp"
#include "data/table.hpp"

namespace andon::data {

/// 1 for true and 0 for false. `folded` has been through fold().
std::optional<double> truth_value(std::string_view folded);

struct Census {
  explicit Census(const RawColumn& column);

  std::size_t numbers = 0;  // with true and false
  std::size_t words = 0;    // without NaN, #N/A and the like
  std::size_t distinct_words = 0;
  bool whole = true;          // every number
  bool steps_by_one = false;  // as row numbers do, up or down
};

struct Typing {
  ColumnType type = ColumnType::number;
  std::string unused_because;  // empty for a measured column
  bool names_rows = false;     // fit to be the table's id
};

/// Never gives a counter or an angle, which show only once the gaps are known.
Typing type_column(const RawColumn& column);

}  // namespace andon::data
