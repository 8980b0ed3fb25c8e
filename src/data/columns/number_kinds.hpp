// Numbers that are not plain measurements: counters and angles. They show only once the gaps are known.
#pragma once

#include <span>

#include "data/table.hpp"

namespace andon::data {

/// Notes in `spec` if its column is a counter or an angle, and unwraps the angle's `values`. `timed` says that the rows
/// are in time order, and so not sorted by this column.
void find_number_kind(std::span<double> values, bool timed, ColumnSpec& spec);

/// Moves an angle that stays in a part of the circle by a whole turn, if it has passed the end of its scale. Any other
/// value stays as it is.
double unwrapped(double value, const ColumnSpec& spec);

}  // namespace andon::data
