#include "engine/screening.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "methods/table/quadratic.hpp"
#include "numeric/columnwise.hpp"
#include "numeric/kernels.hpp"
#include "numeric/random.hpp"
#include "numeric/sorting.hpp"

namespace andon {
namespace {

constexpr double kLargestGroup = 0.15;
constexpr double kFalseDiscoveries = 0.05;
constexpr std::size_t kReferenceRows = 128;
constexpr int kRegressions = 2;
constexpr std::size_t kRegressedRows = 4096;
constexpr std::size_t kLeastRowsPerColumn = 10;
constexpr double kRidge = 0.01;
constexpr std::size_t kLevelRows = 10;  // averaged into a sensor's level
constexpr double kExcursionStarts = 6;  // robust deviations of the level
constexpr double kExcursionEnds = 3;
constexpr std::size_t kMostExcursions = 3;  // more are an operating mode
constexpr double kLongestExcursions = 0.45;
constexpr double kDetached = 2;  // times the range of the rest
constexpr std::size_t kSplitRows = 4096;
constexpr std::size_t kLeastSplitRows = 5;    // on each side
constexpr std::size_t kLeastSplitValues = 6;  // fewer different ones are codes or set points
constexpr std::size_t kLeastModeRows = 5;     // in a row

/// In robust deviations from the median, with gaps at 0. Empty for a column that is not a varying number.
std::vector<double> standardised(std::vector<double> values) {
  std::vector<double> known = readings(values);
  const auto [median, spread] = robust_moments(known);
  if (!(spread > 0)) return {};
  for (double& value : values) value = std::isnan(value) ? 0 : std::clamp((value - median) / spread, -1e6, 1e6);
  return values;
}

/// Judges each row by its most extreme column, since one wild column among many hardly lengthens a distance.
void mark_extremes(const Matrix& points, std::vector<bool>& marked) {
  std::vector<float> extremes(points.rows());
  kernels::largest_sizes(points, std::vector<float>(points.cols(), 1).data(), extremes.data());
  mark_outliers(extremes, marked);
}

/// Each regression leaves out what the last one found, which would otherwise loosen the relations that it breaks.
void mark_broken_relations(const Matrix& points, std::vector<bool>& marked, const Context& ctx) {
  std::vector<std::size_t> kept = Random(ctx.seed).sample(points.rows(), kRegressedRows);
  for (int pass = 0; pass < kRegressions; ++pass) {
    const std::size_t dropped = std::erase_if(kept, [&](std::size_t row) { return marked[row]; });
    if (kept.size() < kLeastRowsPerColumn * points.cols() || (pass > 0 && dropped == 0)) return;
    mark_extremes(methods::cross_residuals({select_rows(points, kept)}, kRidge, 0, ctx).apply(points, ctx), marked);
  }
}

void mark_distant_groups(const Matrix& points, std::vector<bool>& marked, const Context& ctx) {
  constexpr std::size_t kBlockRows = 64;
  const Matrix references = select_rows(points, Random(ctx.seed).sample(points.rows(), kReferenceRows));
  const auto k = static_cast<std::size_t>(std::ceil(kLargestGroup * static_cast<double>(references.rows())));
  std::vector<float> distances(points.rows());
  parallel_blocks(ctx, points.rows(), kBlockRows, [&](std::size_t begin, std::size_t end) {
    const kernels::Panels block(points.view().slice(begin, end), 1, std::vector<float>(end - begin), 0);
    Matrix squares(references.rows(), end - begin);
    kernels::squared_distances(references, block, squares.values().data());
    kernels::ranked_in_columns(squares, k, &distances[begin]);
  });
  for (float& distance : distances) distance = std::sqrt(distance);
  mark_outliers(distances, marked);
}

using Excursions = std::vector<std::pair<std::size_t, std::size_t>>;

Excursions excursions_of(const std::vector<double>& column) {
  std::vector<double> levels(column.size());
  for (std::size_t i = 0; i < column.size(); ++i) {
    const std::size_t begin = i - std::min(i, kLevelRows / 2);
    const auto near = std::span(column).subspan(begin, std::min(kLevelRows, column.size() - begin));
    for (const double value : near) levels[i] += value - near[0];
    levels[i] = near[0] + levels[i] / static_cast<double>(near.size());
  }
  levels = standardised(std::move(levels));

  Excursions excursions;
  std::size_t total = 0;
  for (std::size_t begin = 0, end = 0; begin < levels.size(); begin = ++end) {
    double peak = 0;
    for (; end < levels.size() && std::abs(levels[end]) > kExcursionEnds; ++end)
      peak = std::max(peak, std::abs(levels[end]));
    if (peak < kExcursionStarts) continue;
    excursions.emplace_back(begin, end);
    total += end - begin;
  }
  const bool too_long = static_cast<double>(total) > kLongestExcursions * static_cast<double>(column.size());
  return excursions.size() > kMostExcursions || too_long ? Excursions() : excursions;
}

/// A graph's statistics are long-tailed and coarse when healthy, so the other screens would set aside every hub and
/// triangle. This one asks for an empty stretch between the highest values and the rest.
std::vector<std::size_t> without_detached_values(const Table& table, std::span<const std::size_t> rows) {
  std::vector<bool> marked(rows.size());
  for (std::size_t j = 0; j < table.values.size(); ++j) {
    if (table.schema.columns[j].type == ColumnType::category) continue;
    std::vector<double> sorted(rows.size());
    std::ranges::transform(rows, sorted.begin(), [&](std::size_t row) { return table.values[j][row]; });
    sorted = readings(sorted);
    std::ranges::sort(sorted);
    const bool counts = std::ranges::all_of(sorted, [](double value) { return value == std::floor(value); });
    auto last = static_cast<std::size_t>((1 - kLargestGroup) * static_cast<double>(sorted.size()));
    for (; last + 1 < sorted.size(); ++last) {
      const double range = sorted[last] - sorted[0] + (counts ? 1 : 0);
      if (range > 0 && sorted[last + 1] - sorted[last] > kDetached * range) break;
    }
    for (std::size_t i = 0; i < rows.size() && last + 1 < sorted.size(); ++i) {
      marked[i] = marked[i] || table.values[j][rows[i]] > sorted[last];
    }
  }
  return unmarked(rows, marked);
}

/// The last index below an almost empty stretch that is wide beside the tenths of the values on its two sides.
/// Normal groups have one from about eight deviations apart.
std::optional<std::size_t> widest_gap(std::span<const double> sorted) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] > sorted[i - 1]) steps.push_back(sorted[i] - sorted[i - 1]);
  }
  if (steps.size() + 1 < kLeastSplitValues) return std::nullopt;
  const std::size_t side = std::max(kLeastSplitRows, sorted.size() / 10);
  const std::size_t across = 1 + sorted.size() / 100;
  // Among few values, wide gaps come by chance.
  const double factor = std::max(0.5, 15 / static_cast<double>(side));
  double widest = 4 * quantile(steps, 0.5);  // a coarse gauge leaves gaps of its own
  std::optional<std::size_t> last;
  for (std::size_t low = side - 1; low + across + side <= sorted.size(); ++low) {
    const std::size_t high = low + across;
    const double gap = sorted[high] - sorted[low];
    const double sides = sorted[low] - sorted[low + 1 - side] + sorted[high + side - 1] - sorted[high];
    if (gap <= widest || gap <= factor * sides) continue;
    widest = gap;
    const double middle = sorted[low] + gap / 2;
    last = static_cast<std::size_t>(std::ranges::upper_bound(sorted, middle) - sorted.begin()) - 1;
  }
  return last;
}

bool is_operating_mode(std::span<const double> values, double border) {
  std::size_t crossings = 0;
  std::size_t above = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    above += values[i] > border ? 1 : 0;
    crossings += i > 0 && (values[i] > border) != (values[i - 1] > border) ? 1 : 0;
  }
  return crossings > 2 * kMostExcursions && 2 * std::min(above, values.size() - above) >= kLeastModeRows * crossings;
}

}  // namespace

// Benjamini and Hochberg's procedure, against a tail through two quantiles that faults leave alone. That tail is
// exponential in the score's square root: far heavier than noise's, and about as heavy as skewed plant data's.
void mark_outliers(std::span<const float> scores, std::vector<bool>& marked) {
  std::vector<double> sorted(scores.begin(), scores.end());
  const double upper = quantile(sorted, 1 - kLargestGroup);
  const double scale = (std::sqrt(upper) - std::sqrt(quantile(sorted, 1 - 2 * kLargestGroup))) / std::numbers::ln2;
  if (!(scale > 0)) return;
  // A score below this would not be a discovery even at the last rank.
  const double least = std::pow(std::sqrt(upper) - scale * std::log(2 * kFalseDiscoveries), 2);
  std::erase_if(sorted, [&](double score) { return score < least; });
  std::ranges::sort(sorted, std::greater{});
  const double above = kLargestGroup * static_cast<double>(scores.size());
  double limit = INFINITY;
  for (std::size_t rank = 1; rank <= sorted.size(); ++rank) {
    const double expected = above * std::exp((std::sqrt(upper) - std::sqrt(sorted[rank - 1])) / scale);
    if (expected <= kFalseDiscoveries * static_cast<double>(rank)) limit = sorted[rank - 1];
  }
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] >= limit) marked[i] = true;
  }
}

Moments robust_moments(std::span<double> values) {
  const double median = quantile(values, 0.5);
  // Most of a coarse sensor's readings can equal its median.
  const double robust = robust_deviation(values, median);
  return {median, robust > 0 ? robust : moments(values).deviation};
}

void mark_gross_faults(const Matrix& points, std::vector<bool>& marked, const Context& ctx) {
  mark_extremes(points, marked);
  mark_distant_groups(points, marked, ctx);
  mark_broken_relations(points, marked, ctx);
}

std::optional<Split> find_split(const Table& table, Kind kind) {
  const std::vector<std::size_t> sample = Random(0).sample(table.rows(), kSplitRows);
  for (std::size_t column = 0; column < table.values.size() && kind != Kind::graph; ++column) {
    if (table.schema.columns[column].type != ColumnType::number) continue;
    std::vector<double> sorted(sample.size());
    std::ranges::transform(sample, sorted.begin(), [&](std::size_t row) { return table.values[column][row]; });
    sorted = readings(sorted);
    sort_quickly(sorted);
    const std::optional<std::size_t> last = widest_gap(sorted);
    if (!last) continue;
    const double border = (sorted[*last] + sorted[*last + 1]) / 2;
    if (kind == Kind::series && is_operating_mode(readings(table.values[column]), border)) continue;
    const double share = static_cast<double>(*last + 1) / static_cast<double>(sorted.size());
    const double lower = sorted[*last / 2];
    const double upper = sorted[(*last + sorted.size()) / 2];
    return share < 0.5 ? Split{column, share, lower, upper} : Split{column, 1 - share, upper, lower};
  }
  return std::nullopt;
}

std::vector<std::size_t> without_gross_faults(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                              const Context& ctx) {
  if (kind == Kind::graph) return without_detached_values(table, rows);
  std::vector<std::vector<double>> columns(table.values.size());
  parallel_each(ctx, columns.size(), [&](std::size_t j) {
    if (table.schema.columns[j].type != ColumnType::number) return;
    columns[j].resize(rows.size());
    std::ranges::transform(rows, columns[j].begin(), [&](std::size_t row) { return table.values[j][row]; });
    columns[j] = standardised(std::move(columns[j]));
  });
  std::erase_if(columns, [](const auto& column) { return column.empty(); });

  std::vector<bool> marked(rows.size());
  if (kind == Kind::series) {
    std::vector<Excursions> excursions(columns.size());
    parallel_each(ctx, columns.size(), [&](std::size_t j) { excursions[j] = excursions_of(columns[j]); });
    for (const Excursions& ranges : excursions) {
      for (const auto& [begin, end] : ranges)
        std::fill_n(marked.begin() + static_cast<std::ptrdiff_t>(begin), end - begin, true);
    }
  } else if (!columns.empty()) {
    Matrix points(rows.size(), columns.size());
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (std::size_t i = 0; i < rows.size(); ++i) points(i, j) = static_cast<float>(columns[j][i]);
    }
    mark_gross_faults(points, marked, ctx);
  }
  return unmarked(rows, marked);
}

std::vector<std::size_t> without_outliers(const CrossFitted& fitted) {
  std::vector<bool> marked(fitted.rows.size());
  for (const std::vector<float>& scores : fitted.held_out) mark_outliers(scores, marked);
  return unmarked(fitted.rows, marked);
}

}  // namespace andon
