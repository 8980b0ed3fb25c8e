// Numbers that stand for a missing reading.
#pragma once

#include <span>

#include "data/table.hpp"

namespace andon::data {

/// Sets the range of the real readings, and the well-known sentinels that lie far outside it.
void find_sentinels(std::span<const double> cells, ColumnSpec& spec);

/// A quick test that most readings fail.
constexpr bool may_be_sentinel(double value) { return value <= -99 || value >= 9999; }

/// Listed in `spec`, or well known and far outside its range.
bool is_sentinel(double value, const ColumnSpec& spec);

}  // namespace andon::data
