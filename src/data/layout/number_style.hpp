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
  bool guessed = false;  // nothing settles whether 1,234 is a thousand and more
  std::string suffix;    // a unit in every cell, as in 45 %
};

/// One style per heading, from the sample. A column's own cells count first, then the range that a model `expected`,
/// then the other `free` columns, then the separator.
std::vector<NumberStyle> find_number_styles(const Records& records, const std::vector<bool>& free,
                                            const std::vector<const ColumnSpec*>& expected);

Decimal time_decimal(const Records& records, std::size_t column);

}  // namespace andon::data
