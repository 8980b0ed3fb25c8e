// Finding what to set aside when the rows to learn from may hold faults themselves.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/trainer.hpp"

namespace andon {

/// `rows` without those that would hide each other from a detector: in a table, those with a wild value or a broken
/// relation, and groups of under 15% of the rows that lie far from the rest; in a series, up to three stretches in
/// which a sensor leaves its usual level.
std::vector<std::size_t> without_gross_faults(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                              const Context& ctx);

/// The fitted rows without those whose held-out scores are too high to belong with the others'.
std::vector<std::size_t> without_outliers(const CrossFitted& fitted);

/// Two groups of rows that lie far apart in one column.
struct Split {
  std::size_t column = 0;
  double share = 0;    // of the smaller group
  double smaller = 0;  // these two are the groups' medians
  double larger = 0;
};

/// A split of the rows that the screens kept, with a tenth of them or more on each side. Either group could be the
/// faulty one. In a series, levels that last and keep coming back are operating modes, and no split.
std::optional<Split> find_split(const Table& table, Kind kind);

}  // namespace andon
