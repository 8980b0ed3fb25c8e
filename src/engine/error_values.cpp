#include "engine/error_values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/columns/convert.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostOneOffs = 3;  // episodes; so few are glitches, and go on alarming
constexpr double kMostOneOffShare = 0.025;
constexpr double kMostErrorShare = 0.3;
constexpr double kErrorWidths = 5;        // of the range of the other readings, between them and the value
constexpr std::size_t kLeastLevels = 10;  // of those readings; with fewer, the value is just another state

struct Suspect {
  std::size_t column = 0;
  double value = 0;
  std::vector<std::size_t> rows;
};

/// The rows that hold the value, if it comes too often to be a one-off.
std::vector<std::size_t> routine_rows(std::span<const double> column, std::span<const std::size_t> healthy,
                                      double value) {
  std::vector<std::size_t> rows;
  std::size_t episodes = 0;
  for (const std::size_t row : healthy) {
    if (column[row] != value && !is_same_value(column[row], value)) continue;
    episodes += rows.empty() || rows.back() + 1 != row ? 1 : 0;
    rows.push_back(row);
  }
  const bool common =
      episodes > 1 && static_cast<double>(rows.size()) > kMostOneOffShare * static_cast<double>(healthy.size());
  return episodes > kMostOneOffs || common ? rows : std::vector<std::size_t>();
}

std::vector<double> readings_in(std::span<const double> column, std::span<const std::size_t> rows) {
  std::vector<double> values;
  for (const std::size_t row : rows) {
    if (!std::isnan(column[row])) values.push_back(column[row]);
  }
  return values;
}

std::vector<Suspect> suspects_of(const Table& table, std::size_t column, std::span<const std::size_t> healthy) {
  std::vector<double> others = readings_in(table.values[column], healthy);
  if (others.empty()) return {};
  const auto [least, most] = std::ranges::minmax(others);
  const std::size_t count = others.size();
  std::vector<Suspect> suspects;
  for (const double end : {least, most}) {
    std::vector<std::size_t> rows = routine_rows(table.values[column], healthy, end);
    if (rows.empty() || static_cast<double>(rows.size()) > kMostErrorShare * static_cast<double>(count)) continue;
    std::erase(others, end);
    suspects.push_back({column, end, std::move(rows)});
  }
  if (suspects.empty()) return suspects;
  std::ranges::sort(others);
  others.erase(std::ranges::unique(others).begin(), others.end());
  std::erase_if(suspects, [&](const Suspect& suspect) {
    return others.size() < kLeastLevels || std::max(others.front() - suspect.value, suspect.value - others.back()) <
                                               kErrorWidths * (others.back() - others.front());
  });
  return suspects;
}

/// Whether another sensor leaves its usual band in those rows, as it does when the machine stops or changes its mode.
bool shows_elsewhere(const Table& table, std::span<const std::size_t> healthy, const Suspect& suspect) {
  std::vector<std::size_t> rest;
  std::ranges::set_difference(healthy, suspect.rows, std::back_inserter(rest));
  bool has_witness = false;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    std::vector<double> then = readings_in(table.values[column], suspect.rows);
    std::vector<double> usual = readings_in(table.values[column], rest);
    if (column == suspect.column || then.empty() || usual.empty()) continue;
    const double middle = quantile(then, 0.5);
    if (middle == suspect.value && middle != 0) continue;  // probes on one card fail together
    if (middle < quantile(usual, 0.01) || middle > quantile(usual, 0.99)) return true;
    has_witness = true;
  }
  return suspect.value == 0 && !has_witness;
}

std::size_t longest_run(std::span<const std::size_t> rows) {
  std::size_t longest = 0;
  for (std::size_t i = 0, run = 0; i < rows.size(); ++i) {
    run = i > 0 && rows[i - 1] + 1 == rows[i] ? run + 1 : 1;
    longest = std::max(longest, run);
  }
  return longest;
}

void learn_range_marks(Table& table, std::size_t column, std::span<const std::size_t> healthy, const Context& ctx) {
  std::vector<double>& values = table.values[column];
  ColumnSpec& spec = table.schema.columns[column];
  for (const auto& [mark, sentinel] : {std::pair(kOverRange, HUGE_VAL), std::pair(kUnderRange, -HUGE_VAL)}) {
    const std::size_t count = routine_rows(values, healthy, mark).size();
    if (count == 0) continue;
    spec.sentinels.push_back(sentinel);
    std::ranges::replace_if(values, [wanted = mark](double value) { return is_same_value(value, wanted); }, NAN);
    ctx.warn(fmt::format("'{}' is {} its range in {}, so such a mark counts as a missing reading.", spec.name,
                         sentinel > 0 ? "over" : "under", counted(count, "healthy row")));
  }
}

}  // namespace

void learn_error_values(Table& table, std::span<const std::size_t> healthy, const Context& ctx) {
  std::vector<std::vector<Suspect>> errors(table.values.size());
  parallel_each(ctx, errors.size(), [&](std::size_t column) {
    if (table.schema.columns[column].type != ColumnType::number) return;
    errors[column] = suspects_of(table, column, healthy);
    std::erase_if(errors[column], [&](const Suspect& suspect) { return shows_elsewhere(table, healthy, suspect); });
  });
  for (std::size_t column = 0; column < errors.size(); ++column) {
    learn_range_marks(table, column, healthy, ctx);
    if (errors[column].empty()) continue;
    ColumnSpec& spec = table.schema.columns[column];
    std::vector<double> real = readings_in(table.values[column], healthy);
    for (const Suspect& error : errors[column]) {
      spec.sentinels.push_back(error.value);
      if (error.value == 0) spec.most_zeros = 2 * longest_run(error.rows) + 1;
      std::erase(real, error.value);
      ctx.warn(
          fmt::format("'{}' reads exactly {} in {}, far from its other readings and while the other sensors read as "
                      "usual. That value counts as a missing reading.",
                      spec.name, error.value, counted(error.rows.size(), "healthy row")));
    }
    spec.low = std::ranges::min(real);
    spec.high = std::ranges::max(real);
    data::GapMarkers markers;
    data::GapFinder().finish(table.values[column], spec, table.schema.is_timed_series(), markers);
  }
}

}  // namespace andon
