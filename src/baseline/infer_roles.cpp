#include "baseline/infer_roles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "baseline/regression.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using RowSpan = std::span<const std::size_t>;

constexpr std::size_t kMostLookedAt = 16384;  // rows
constexpr std::size_t kMostTrialRows = 6000;
constexpr std::size_t kTrialPieces = 6;
constexpr std::size_t kMostTrials = 16;
constexpr std::size_t kMostInferred = 6;
constexpr std::size_t kLeastRunningRows = 20;
constexpr std::size_t kLeastRowsOfARun = 5;  // on average; a column that is on for less only pulses

constexpr double kNearZero = 0.05;        // of a column's high readings
constexpr double kIdleLoad = 0.03;        // likewise
constexpr double kClearlyRunning = 0.25;  // likewise
constexpr double kLeastSwing = 0.1;       // of a driver's readings, beside their size
constexpr double kExplained = 0.7;        // of a sensor's error, that is left with a column as context
constexpr double kExplainedByAmbient = 0.9;
constexpr double kExplainedSensors = 0.1;
constexpr double kStopDeviations = 4;  // by which a stop moves another sensor

std::vector<double> numbers_in(const Table& table, std::size_t column, RowSpan rows) {
  std::vector<double> values;
  for (std::size_t i = 0; i < rows.size(); i += 1 + rows.size() / kMostLookedAt)
    values.push_back(number_at(table, column, rows[i]));
  return values;
}

/// To two digits, as a person would write it.
double rounded(double value) { return std::stod(fmt::format("{:.1e}", value)); }

/// The condition that a speed or a load is clearly over zero. A column that is often negative has none.
std::optional<Condition> above_zero(const Table& table, std::size_t column, RowSpan rows, Quantity quantity) {
  std::vector<double> values = readings(numbers_in(table, column, rows));
  const double high = quantile(values, 0.99);
  if (!(high > 1e-100) || quantile(values, 0.01) < -kNearZero * high) return std::nullopt;
  if (quantity == Quantity::load) return Condition{.column = column, .value = rounded(kIdleLoad * high)};
  std::erase_if(values, [&](double value) { return value < kClearlyRunning * high; });
  return Condition{.column = column, .value = rounded(quantile(values, 0.1) / 2)};
}

/// Whether the rows that fail the condition are stops: the column rests near zero, and other sensors change with it.
bool shows_stops(const Condition& running, const Table& table, RowSpan rows, bool is_named, bool is_vouched_for) {
  std::vector<std::size_t> on;
  std::vector<std::size_t> off;
  std::size_t stops = 0;
  std::size_t at_zero = 0;
  for (const std::size_t row : rows) {
    const std::optional<bool> holds = running.holds(table, row);
    if (!holds) continue;
    if (!*holds && (off.empty() || off.back() + 1 != row)) ++stops;
    if (!*holds && std::abs(number_at(table, running.column, row)) < 2 * kNearZero * running.value) ++at_zero;
    (*holds ? on : off).push_back(row);
  }
  const bool rests = (is_named ? 4 : 2) * at_zero > off.size() && off.size() >= 3 * stops;
  if (!rests || on.size() < std::max(kLeastRunningRows, rows.size() / 20)) return false;
  if (!is_named && (on.size() < kLeastRowsOfARun * stops || (!is_vouched_for && stops < 2))) return false;
  std::size_t others = 0;
  std::size_t moved = 0;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    if (column == running.column || table.schema.columns[column].type != ColumnType::number) continue;
    std::vector<double> ran = readings(numbers_in(table, column, on));
    std::vector<double> stood = readings(numbers_in(table, column, off));
    const double usual = quantile(ran, 0.5);
    const double rested = quantile(stood, 0.5);
    const double low = quantile(ran, 0.02);
    if (!(quantile(ran, 0.98) > low) && rested == usual) continue;
    ++others;
    if (std::abs(rested - usual) > kStopDeviations * robust_deviation(ran, usual) || rested < low) ++moved;
  }
  return moved > 0 && (is_named || 2 * moved >= others);
}

/// Whether the column is near zero at all, which is quick to see.
bool touches_zero(const Table& table, std::size_t column, RowSpan rows) {
  double least = HUGE_VAL;
  double most = 0;
  for (const std::size_t row : rows) {
    const double size = std::abs(number_at(table, column, row));
    least = size < least ? size : least;
    most = size > most ? size : most;
  }
  return least < kNearZero * most;
}

std::vector<Condition> running_from_stops(const Table& table, RowSpan rows, std::span<const Quantity> quantities,
                                          bool is_vouched_for) {
  for (const Quantity wanted :
       {Quantity::on_off, Quantity::speed, Quantity::load, Quantity::current, Quantity::other}) {
    std::size_t trials = 0;
    for (std::size_t column = 0; column < quantities.size() && trials < kMostTrials; ++column) {
      const ColumnType type = table.schema.columns[column].type;
      const bool is_named = wanted == Quantity::on_off || wanted == Quantity::speed;
      if (quantities[column] != wanted || (type != ColumnType::number && !is_named)) continue;
      if (type == ColumnType::counter || !touches_zero(table, column, rows)) continue;
      const std::optional<Condition> running = above_zero(table, column, rows, wanted);
      trials += running ? 1 : 0;
      if (running && shows_stops(*running, table, rows, is_named, is_vouched_for) &&
          MachineHistory(table, rows, {&*running, 1}).learnt.size() >= kLeastRunningRows)
        return {*running};
    }
  }
  return {};
}

/// A machine that is driven by a speed or a load stands still without it, whether or not the history shows that.
void add_running_from_context(Roles& roles, const Table& table, RowSpan rows, std::span<const Quantity> quantities) {
  for (const ContextColumn& context : roles.context) {
    const Quantity quantity = quantities[context.column];
    if (quantity != Quantity::speed && quantity != Quantity::load) continue;
    const auto is_alike = [&](const Condition& known) { return quantities[known.column] == quantity; };
    const std::optional<Condition> running = above_zero(table, context.column, rows, quantity);
    if (!running || std::ranges::any_of(roles.running, is_alike)) continue;
    roles.running.push_back(*running);
    if (MachineHistory(table, rows, roles.running).learnt.size() < std::max(kLeastRunningRows, rows.size() / 20))
      roles.running.pop_back();
  }
}

/// Tries columns as context on a few stretches of the history, and keeps those that explain other sensors.
class ContextTrials {
 public:
  ContextTrials(const Table& table, RowSpan healthy, const Roles& roles, std::span<const Quantity> quantities,
                double rows_a_year, const Context& ctx)
      : history_(table, healthy, roles.running), quantities_(quantities), rows_a_year_(rows_a_year), ctx_(ctx) {
    if (const std::size_t rows = history_.learnt.size(); rows > kMostTrialRows) {
      history_.sample.clear();
      for (std::size_t piece = 0; piece < kTrialPieces; ++piece) {
        const RowSpan part =
            RowSpan(history_.learnt).subspan(piece * rows / kTrialPieces, kMostTrialRows / kTrialPieces);
        history_.sample.insert(history_.sample.end(), part.begin(), part.end());
      }
      history_.learnt = history_.sample;
    }
    if (history_.learnt.size() >= kLeastRunningRows) sensors_ = find_sensors({&history_, 1}, roles);
  }

  void attempt(std::size_t column, Roles& roles) {
    const Quantity quantity = quantities_[column];
    Roles wider = roles;
    if (quantity == Quantity::mode) {
      wider.mode = column;
    } else {
      wider.context.push_back({column, quantity == Quantity::outdoors || quantity == Quantity::ambient});
    }
    const auto is_left = [&](const Sensor& sensor) { return !wider.is_input(sensor.column); };
    if (!swings(column) || std::ranges::none_of(sensors_, is_left) || ++trials_ > kMostTrials) return;
    if (errors_.empty()) errors_ = errors_with(roles);
    std::vector<double> errors = errors_with(wider);
    const bool is_surely_context =
        quantity == Quantity::outdoors ||
        ((quantity == Quantity::ambient || quantity == Quantity::supply) && !roles.context.empty());
    if (!is_surely_context && !explains(errors, wider, quantity)) return;
    roles = std::move(wider);
    errors_ = std::move(errors);
  }

 private:
  /// A speed that only trembles about one value is a sensor, and a drop in it is a fault.
  bool swings(std::size_t column) const {
    const Quantity quantity = quantities_[column];
    const ColumnType type = history_.table->schema.columns[column].type;
    std::vector<double> values = history_.readings(column);
    const double low = quantile(values, 0.02);
    const double high = quantile(values, 0.98);
    if (!(high > low) || type == ColumnType::counter) return false;
    if (quantity == Quantity::mode) return history_.distinct_readings(column) <= kMostModes;
    const bool is_driver = quantity == Quantity::speed || quantity == Quantity::load;
    return !is_driver || type == ColumnType::category || high - low > kLeastSwing * std::max(high, -low);
  }

  std::vector<double> errors_with(const Roles& roles) const {
    const std::span histories(&history_, 1);
    return regress(histories, ContextTerms(histories, roles, rows_a_year_), sensors_, 0, {}, ctx_).errors;
  }

  /// Another speed, or another power, would be explained by any column of its own kind, so it does not count.
  bool explains(std::span<const double> errors, const Roles& roles, Quantity quantity) const {
    const double needed = quantity == Quantity::ambient ? kExplainedByAmbient : kExplained;
    double judged = 0;
    double explained = 0;
    for (std::size_t j = 0; j < sensors_.size(); ++j) {
      if (roles.is_input(sensors_[j].column) || quantities_[sensors_[j].column] == quantity) continue;
      ++judged;
      explained += errors[j] < needed * errors_[j] ? 1 : 0;
    }
    return explained >= std::max(1.0, kExplainedSensors * judged);
  }

  MachineHistory history_;
  std::span<const Quantity> quantities_;
  double rows_a_year_;
  const Context& ctx_;
  std::vector<Sensor> sensors_;
  std::vector<double> errors_;  // of the sensors, with the roles so far
  std::size_t trials_ = 0;
};

}  // namespace

Roles infer_roles(Roles roles, const Table& table, std::span<const std::size_t> healthy,
                  std::span<const Quantity> quantities, double rows_a_year, bool is_vouched_for, const Context& ctx) {
  for (ContextColumn& context : roles.context) context.is_weather = is_weather(quantities[context.column]);
  if (!roles.running_given) roles.running = running_from_stops(table, healthy, quantities, is_vouched_for);

  std::vector<std::size_t> candidates;
  for (std::size_t column = 0; column < quantities.size(); ++column) {
    const bool is_open = quantities[column] == Quantity::mode ? !roles.mode_given : !roles.context_given;
    const bool is_limited = std::ranges::count(roles.limits, column, &Condition::column) > 0;
    if (quantities[column] < Quantity::on_off && is_open && !is_limited && !roles.is_input(column))
      candidates.push_back(column);
  }
  std::ranges::stable_sort(candidates, {}, [&](std::size_t column) { return quantities[column]; });
  if (!candidates.empty()) {
    ContextTrials trials(table, healthy, roles, quantities, rows_a_year, ctx);
    for (const std::size_t column : candidates) {
      const bool has_room = quantities[column] == Quantity::mode ? !roles.mode : roles.context.size() < kMostInferred;
      if (has_room) trials.attempt(column, roles);
    }
  }
  if (!roles.running_given) add_running_from_context(roles, table, healthy, quantities);
  return roles;
}

}  // namespace andon
