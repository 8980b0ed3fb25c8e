#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/cells/number.hpp"
#include "data/layout/records.hpp"
#include "data/table.hpp"

namespace andon::data {

/// How one column writes its numbers.
struct NumberStyle {
  Decimal decimal = Decimal::point;
  bool ambiguous = false;        // nothing settles whether 1,234 is a thousand and more
  bool has_units = false;        // a cell may end in a unit, as in 45 %
  bool has_other_unit = false;   // which is no known one, as in 45 lx
  bool has_multipliers = false;  // 1.2 K is 1,200
  bool has_durations = false;    // a cell may be 0:01:30
};

/// One style per heading, from the sample. A column's own cells count first, then the range that a model `expected`,
/// then the other `free` columns, then the separator. `given` is ReadOptions::decimal, which counts after the
/// column's own cells.
std::vector<NumberStyle> find_number_styles(const Records& records, const std::vector<bool>& free,
                                            const std::vector<const ColumnSpec*>& expected,
                                            std::string_view given = "");

Decimal time_decimal(const Records& records, std::size_t column);

}  // namespace andon::data
