// The tables of line.sqlite, and the steps from each released format to the next.
#pragma once

#include "services/sqlite.hpp"

namespace andon::line {

inline constexpr int kStateFormat = 2;

/// Returns 0 for a database without tables.
int format_of(const Database& db);

/// Brings an empty or older database to kStateFormat, in one transaction.
void upgrade(const Database& db);

}  // namespace andon::line
