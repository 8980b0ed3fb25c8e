#include "engine/glitches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "engine/trainer.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kGlitchShare = 0.025;  // of the readings, on each side of the usual band
constexpr double kGlitchWidths = 4;     // of that band: 18 deviations of normal noise
constexpr std::size_t kLeastRowsForGlitches = 50;
constexpr std::size_t kMostGlitches = 3;  // in one column

/// Marks a column's wild readings if they are one-offs, and says whether it did. A series' mark covers the whole
/// excursion.
bool mark_glitches(std::span<const double> column, Kind kind, std::vector<bool>& marked) {
  std::vector<double> known = readings(column);
  const double low = quantile(known, kGlitchShare);
  const double high = quantile(known, 1 - kGlitchShare);
  if (!(high > low) || known.size() < kLeastRowsForGlitches) return false;
  const auto widths_outside = [&](std::size_t i) { return std::max(low - column[i], column[i] - high) / (high - low); };

  std::vector<std::pair<std::size_t, std::size_t>> glitches;
  for (std::size_t i = 0; i < column.size(); ++i) {
    if (!(widths_outside(i) > kGlitchWidths)) continue;
    std::size_t begin = i;
    while (kind == Kind::series && begin > 0 && widths_outside(begin - 1) > 0) --begin;
    while (kind == Kind::series && i + 1 < column.size() && widths_outside(i + 1) > 0) ++i;
    glitches.emplace_back(begin, i + 1);
  }
  if (glitches.empty() || glitches.size() > kMostGlitches) return false;
  for (const auto& [begin, end] : glitches) {
    for (std::size_t i = begin; i < end; ++i) marked[i] = true;
  }
  return true;
}

}  // namespace

std::vector<std::size_t> without_glitches(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                          const Context& ctx) {
  if (kind == Kind::graph) return {rows.begin(), rows.end()};  // a network's one server is no glitch
  std::vector<std::vector<bool>> by_column(table.values.size());
  parallel_each(ctx, by_column.size(), [&](std::size_t j) {
    const ColumnType type = table.schema.columns[j].type;
    const bool by_steps = type == ColumnType::counter && kind == Kind::series;
    if (type != ColumnType::number && !by_steps) return;
    const std::vector<double> steps =
        by_steps ? profiled_values(table, j, 0, table.rows(), usual_time_step(table.times)) : std::vector<double>();
    std::vector<double> column(rows.size());
    std::ranges::transform(rows, column.begin(),
                           [&](std::size_t row) { return (by_steps ? steps : table.values[j])[row]; });
    std::vector<bool> marked(rows.size());
    if (!mark_glitches(column, kind, marked)) return;
    // A wild step may be the fault of the reading before it.
    for (std::size_t i = 1; i < marked.size() && by_steps; ++i) marked[i - 1] = marked[i - 1] || marked[i];
    by_column[j] = std::move(marked);
  });
  std::vector<bool> marked(rows.size());
  std::vector<std::string> names;
  for (std::size_t j = 0; j < by_column.size(); ++j) {
    if (!by_column[j].empty()) names.push_back(table.schema.columns[j].name);
    for (std::size_t i = 0; i < by_column[j].size(); ++i) marked[i] = marked[i] || by_column[j][i];
  }
  std::vector<std::size_t> kept = unmarked(rows, marked);
  const std::size_t dropped = rows.size() - kept.size();
  if (dropped == 0) return kept;

  // Wild readings all over the columns are this data's nature.
  const bool one_offs = static_cast<double>(dropped) <= std::max(1.0, (kind == Kind::series ? 2 * kGlitchShare : 0.01) *
                                                                          static_cast<double>(rows.size()));
  const std::uint64_t first = table.row_numbers[rows[std::ranges::find(marked, true) - marked.begin()]];
  ctx.warn(fmt::format("There are wild readings of {} in {}, the first in row {}. {}", quoted_list(names),
                       counted(dropped, "healthy row"), first,
                       one_offs ? "Such one-offs would hide faults, so they were left out of the fit."
                                : "They are too many to leave out, and may hide faults."));
  return one_offs ? kept : std::vector(rows.begin(), rows.end());
}

}  // namespace andon
