#include "baseline/history.hpp"

#include <algorithm>
#include <cmath>

namespace andon {

MachineHistory::MachineHistory(const Table& rows, std::span<const std::size_t> healthy_rows,
                               std::span<const Condition> running)
    : table(&rows), stopped(rows.rows()), healthy(healthy_rows.begin(), healthy_rows.end()) {
  for (std::size_t row = 0; row < rows.rows() && !running.empty(); ++row)
    stopped[row] = is_stopped(running, rows, row, row > 0 && stopped[row - 1] != 0) ? 1 : 0;
  // The first row after a start is partly of the stop, in a file of averages.
  for (const std::size_t row : healthy) {
    if (stopped[row] == 0 && (row == 0 || stopped[row - 1] == 0)) learnt.push_back(row);
  }
  sample = learnt;
}

std::vector<double> MachineHistory::readings(std::size_t column) const {
  constexpr std::size_t kMostReadings = 4096;
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.size(); i += 1 + sample.size() / kMostReadings) {
    if (const double value = table->values[column][sample[i]]; !std::isnan(value)) values.push_back(value);
  }
  return values;
}

std::size_t MachineHistory::distinct_readings(std::size_t column) const {
  std::vector<double> values = readings(column);
  std::ranges::sort(values);
  return static_cast<std::size_t>(std::unique(values.begin(), values.end()) - values.begin());
}

bool is_stopped(std::span<const Condition> running, const Table& table, std::size_t row, bool was_stopped) {
  bool is_known = true;
  for (const Condition& condition : running) {
    const std::optional<bool> holds = condition.holds(table, row);
    if (holds == false) return true;
    is_known = is_known && holds;
  }
  return !is_known && was_stopped;
}

double rows_a_year(const Schema& schema, double time_step) {
  constexpr double kHoursAYear = 365.25 * 24;
  const bool has_seconds = schema.time && schema.time->clock != Clock::elapsed && time_step > 0;
  return has_seconds ? kHoursAYear * 3600 / time_step : kHoursAYear;
}

}  // namespace andon
