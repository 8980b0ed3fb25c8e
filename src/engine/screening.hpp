// Finding what to set aside when the rows to learn from may hold faults themselves.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/trainer.hpp"
#include "numeric/statistics.hpp"

namespace andon {

/// `rows` without those that would hide each other from a detector: in a table, those with a wild value or a broken
/// relation, and groups of under 15% of the rows that lie far from the rest; in a series, up to three stretches in
/// which a sensor leaves its usual level.
std::vector<std::size_t> without_gross_faults(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                              const Context& ctx);

/// The screens for a table, on columns that are measured by robust_moments() and have no gaps.
void mark_gross_faults(const Matrix& points, std::vector<bool>& marked, const Context& ctx);
/// The median, and a spread that is 0 only for a constant. Reorders `values`, which hold no gaps.
Moments robust_moments(std::span<double> values);

/// Marks the scores that are too high to belong with the others.
void mark_outliers(std::span<const float> scores, std::vector<bool>& marked);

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
