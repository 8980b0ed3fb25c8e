#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/context.hpp"
#include "data/table.hpp"
#include "engine/scores.hpp"

namespace andon {

/// Values are in the column's own terms: for a category, an index into the scored table's levels. NaN is a gap.
struct Deviation {
  Share blame;
  double actual = 0;
  /// Among the healthy rows most like this one in its other columns: the median or commonest value, and the range.
  double expected = 0;
  double low = 0;
  double high = 0;
};

struct ExplainedRow {
  std::size_t position = 0;           // among the scored rows
  std::vector<Deviation> deviations;  // most blamed first
};

/// The least of them, in a tie. There is at least one value.
double commonest(std::span<const double> values);

/// Fills in the values of deviations that hold only their blame.
void explain(std::span<ExplainedRow> rows, const Table& scored, const Table& healthy, const Context& ctx);

}  // namespace andon
