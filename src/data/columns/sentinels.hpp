// Numbers that stand for a missing reading.
#pragma once

#include <span>

#include "data/table.hpp"

namespace andon::data {

/// Sets the range of the real readings, and the well-known sentinels that lie far outside it.
void find_sentinels(std::span<const double> cells, ColumnSpec& spec);

/// Whether it is listed in `spec`, or well known and far outside its range. A value that the reading came close to
/// just `before` is real, as when a pressure falls step by step to -99.
bool is_sentinel(double value, double before, const ColumnSpec& spec);

}  // namespace andon::data
