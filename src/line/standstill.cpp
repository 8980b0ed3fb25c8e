#include "line/standstill.hpp"

#include <algorithm>

#include "numeric/statistics.hpp"

namespace andon::line {
namespace {

constexpr double kEdgeShare = 0.15;  // of the rows, which may belong to stopping, starting or a loosely given range
constexpr double kGapShare = 0.1;    // of the way back to the healthy range, that still counts

}  // namespace

std::optional<Standstill> standstill_in(const Table& table, std::size_t begin, std::size_t end) {
  Standstill standstill;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    const ColumnSpec& spec = table.schema.columns[column];
    std::vector<double> values = readings(std::span(table.values[column]).subspan(begin, end - begin));
    if (spec.type != ColumnType::number || values.empty()) continue;
    const double low = quantile(values, kEdgeShare);
    const double high = quantile(values, 1 - kEdgeShare);
    const double gap = std::max(spec.low - high, low - spec.high);
    if (gap <= high - low) continue;  // a temperature that cools slowly tells nothing of the first rows
    const double margin = std::min(gap / 2, 2 * (high - low) + kGapShare * gap);
    standstill.columns.push_back(column);
    standstill.low.push_back(low - margin);
    standstill.high.push_back(high + margin);
  }
  return standstill.columns.empty() ? std::nullopt : std::optional(standstill);
}

}  // namespace andon::line
