#include "engine/explain.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostHealthyRows = 8192;
constexpr std::size_t kSimilarRows = 10;
constexpr double kMostPerColumn = 9;  // squared deviations; also a gap's, and another level's
constexpr double kSuspect = 0.25;     // a column with this much of the leading blame does not choose the similar rows

/// The healthy rows, nearest first, by the columns that are not under suspicion.
std::vector<std::size_t> by_similarity(const ExplainedRow& row, const Table& scored, const Table& healthy,
                                       std::span<const double> deviations) {
  std::vector<std::pair<double, std::size_t>> distances(healthy.rows());
  for (std::size_t i = 0; i < distances.size(); ++i) distances[i].second = i;
  for (std::size_t column = 0; column < healthy.values.size(); ++column) {
    const double value = scored.values[column][row.position];
    const bool suspect = std::ranges::any_of(row.deviations, [&](const Deviation& deviation) {
      return deviation.blame.column == column && deviation.blame.share >= kSuspect * row.deviations[0].blame.share;
    });
    if (suspect || std::isnan(value) || !(deviations[column] > 0)) continue;
    const double factor = 1 / deviations[column];
    for (std::size_t i = 0; i < distances.size(); ++i) {
      const double difference = (healthy.values[column][i] - value) * factor;
      distances[i].first += std::min(kMostPerColumn, difference * difference);
    }
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min(distances.size(), 10 * kSimilarRows));
  std::partial_sort(distances.begin(), distances.begin() + count, distances.end());
  std::vector<std::size_t> order(count);
  std::transform(distances.begin(), distances.begin() + count, order.begin(), [](auto pair) { return pair.second; });
  return order;
}

}  // namespace

double commonest(std::span<const double> values) {
  std::map<double, int> counts;
  for (const double value : values) ++counts[value];
  return std::ranges::max_element(counts, {}, [](auto pair) { return pair.second; })->first;
}

void explain(std::span<ExplainedRow> rows, const Table& scored, const Table& healthy, const Context& ctx) {
  if (rows.empty()) return;
  const Table sample = healthy.select(Random(ctx.seed).sample(healthy.rows(), kMostHealthyRows));
  std::vector<double> deviations(sample.values.size());
  for (std::size_t column = 0; column < deviations.size(); ++column) {
    const ColumnType type = sample.schema.columns[column].type;
    if (type == ColumnType::number) deviations[column] = moments(readings(sample.values[column])).deviation;
    if (type == ColumnType::category) deviations[column] = 1 / kMostPerColumn;
  }

  parallel_each(ctx, rows.size(), [&](std::size_t r) {
    const std::vector<std::size_t> similar = by_similarity(rows[r], scored, sample, deviations);
    for (Deviation& deviation : rows[r].deviations) {
      const std::size_t column = deviation.blame.column;
      std::vector<double> values;
      for (const std::size_t i : similar) {
        if (values.size() < kSimilarRows && !std::isnan(sample.values[column][i]))
          values.push_back(sample.values[column][i]);
      }
      const bool category = sample.schema.columns[column].type == ColumnType::category && !values.empty();
      deviation.actual = scored.values[column][rows[r].position];
      deviation.expected = category ? commonest(values) : quantile(values, 0.5);
      deviation.low = quantile(values, 0);
      deviation.high = quantile(values, 1);
    }
  });
}

}  // namespace andon
