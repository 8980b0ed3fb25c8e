#include "baseline/fit.hpp"

#include <algorithm>
#include <cmath>

namespace andon {
namespace {

constexpr double kLeastDeviation = 1e-3;   // of a sensor's range
constexpr double kNegligibleShare = 0.01;  // of its range
constexpr double kDoubtFactor = 2;         // an effect may steepen beyond the learnt range
constexpr double kClearlyShared = 0.9;     // of a machine's own error, under which it takes its sisters' fit

/// Expected values, with the held-out residuals of all learnt rows in their deviations.
struct Validated {
  ExpectedValues values;
  Matrix residuals;
  Dense weights;
};

std::span<const double> row_of(const Dense& matrix, std::size_t row) {
  return std::span(matrix.values).subspan(row * matrix.cols, matrix.cols);
}

AffineMap doubt_map(const ContextTerms& terms, const Dense& weights) {
  Dense doubts(weights.rows, terms.excess_size() + 1);
  for (std::size_t j = 0; j < weights.rows; ++j) {
    const std::vector<double> spans = terms.spans(row_of(weights, j));
    for (std::size_t k = 0; k < spans.size(); ++k) doubts(j, k) = kDoubtFactor * spans[k];
  }
  return AffineMap(doubts);
}

/// Gives a row for each learnt row, in shares of the sensors' ranges. `maps` has one for each block, or one for all.
Matrix residuals_of(std::span<const MachineHistory> histories, const ExpectedValues& values,
                    std::span<const AffineMap> maps, const Matrix& offsets, double longest_pause) {
  std::size_t total = 0;
  for (const MachineHistory& history : histories) total += history.learnt.size();
  Matrix residuals(total, values.sensors.size());
  std::size_t done = 0;
  visit_history(histories, values.terms, longest_pause, [&](const HistoryPart& part) {
    const Matrix predicted = maps[part.block % maps.size()](part.terms.terms);
    const Matrix doubts = values.doubt(part.terms.excess);
    const Table& table = *histories[part.machine].table;
    for (const std::size_t row : part.rows) {
      for (std::size_t j = 0; j < values.sensors.size(); ++j) {
        const Sensor& sensor = values.sensors[j];
        const double reading = table.values[sensor.column][row];
        const float residual = scaled_reading(sensor, reading) - predicted(row - part.first, j) -
                               (offsets.rows() > 0 ? offsets(part.machine, j) : 0);
        const bool is_sound = reading >= sensor.least && reading <= sensor.most;
        residuals(done, j) = is_sound ? beyond_doubt(residual, doubts(row - part.first, j)) : NAN;
      }
      ++done;
    }
  });
  return residuals;
}

/// For each column, the mean of `power` 1 or 2 over its readings.
std::vector<float> column_means(MatrixView rows, int power) {
  std::vector<double> sums(rows.cols);
  std::vector<double> counts(rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t j = 0; j < rows.cols; ++j) {
      const double value = rows(i, j);
      sums[j] += std::isnan(value) ? 0 : power == 1 ? value : value * value;
      counts[j] += std::isnan(value) ? 0 : 1;
    }
  }
  std::vector<float> means(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) means[j] = static_cast<float>(sums[j] / std::max(1.0, counts[j]));
  return means;
}

void scale_columns(Matrix& rows, std::span<const float> deviations) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const std::span<float> row = rows.row(i);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] /= deviations[j];
  }
}

std::optional<Validated> fit_values(std::span<const MachineHistory> histories, const Roles& roles,
                                    const BaselineOptions& options, const Context& ctx) {
  const std::vector<Sensor> sensors = find_sensors(histories, roles);
  if (sensors.empty()) return std::nullopt;
  const ContextTerms terms(histories, roles, options.rows_a_year);
  LimitOptions limits{.rows_a_year = options.rows_a_year,
                      .false_cases = options.false_cases,
                      .has_context = roles.has_context(),
                      .starts = {0}};
  for (const MachineHistory& history : histories) limits.starts.push_back(limits.starts.back() + history.learnt.size());

  Matrix offsets(histories.size() > 1 ? histories.size() : 0, sensors.size());
  std::optional<Validated> fit;
  // The offsets and the regression of several machines are fitted in turn.
  for (int rounds = offsets.rows() > 0 ? 3 : 1; rounds-- > 0;) {
    const Regression regression = regress(histories, terms, sensors, options.longest_pause, offsets, ctx);
    fit = {
        {terms, sensors, AffineMap(regression.weights), doubt_map(terms, regression.weights)}, {}, regression.weights};
    const std::vector<AffineMap> maps(regression.without_block.begin(), regression.without_block.end());
    fit->residuals = residuals_of(histories, fit->values, maps, offsets, options.longest_pause);
    for (std::size_t m = 0; m < offsets.rows() && rounds > 0; ++m) {
      const std::vector<float> means =
          column_means(fit->residuals.view().slice(limits.starts[m], limits.starts[m + 1]), 1);
      for (std::size_t j = 0; j < means.size(); ++j) offsets(m, j) += means[j];
    }
  }

  ExpectedValues& values = fit->values;
  values.machines = histories.size();
  values.offsets.resize(sensors.size());
  values.deviations = column_means(fit->residuals, 2);
  for (std::size_t j = 0; j < sensors.size(); ++j) {
    const float deviation = values.deviations[j] = std::max<float>(std::sqrt(values.deviations[j]), kLeastDeviation);
    const double step = 1.5 * sensors[j].resolution / sensors[j].range;
    limits.negligible.push_back(static_cast<float>(std::max(kNegligibleShare, step) / deviation));
  }
  scale_columns(fit->residuals, values.deviations);
  values.peers = Peers(fit->residuals);
  values.limits = ShiftLimits(fit->residuals, values.peers, limits);
  return fit;
}

Validated with_own_offsets(const ExpectedValues& shared, const MachineHistory& history, double longest_pause) {
  Validated fit{shared};
  Matrix offsets(1, shared.sensors.size());
  const auto residuals = [&] {
    return residuals_of({&history, 1}, shared, {&shared.regression, 1}, offsets, longest_pause);
  };
  fit.values.offsets = column_means(residuals(), 1);
  std::ranges::copy(fit.values.offsets, offsets.row(0).begin());
  fit.residuals = residuals();
  scale_columns(fit.residuals, shared.deviations);
  fit.values.limits.allow_for_offsets(static_cast<double>(history.learnt.size()));
  return fit;
}

/// Compares the geometric means of the errors. The sisters' fit must also cover every sensor that the own one does.
bool validates_better(const Validated& sisters, const Validated& own) {
  const std::vector<float> squares = column_means(sisters.residuals, 2);
  double log_ratio = 0;
  for (std::size_t j = 0; j < own.values.sensors.size(); ++j) {
    const std::optional<std::size_t> place = sisters.values.sensor_of(own.values.sensors[j].column);
    if (!place) return false;
    const double error = std::sqrt(std::max(1.0F, squares[*place])) * sisters.values.unit_of(*place);
    log_ratio += std::log(own.values.unit_of(j) / error) / static_cast<double>(own.values.sensors.size());
  }
  return log_ratio > -std::log(kClearlyShared);
}

Matrix sample_residuals(const Validated& fit, const MachineHistory& history) {
  Matrix residuals(history.sample.size(), history.table->values.size());
  std::ranges::fill(residuals.values(), NAN);
  for (std::size_t i = 0, place = 0; i < history.sample.size(); ++i) {
    while (history.learnt[place] < history.sample[i]) ++place;
    for (std::size_t j = 0; j < fit.values.sensors.size(); ++j)
      residuals(i, fit.values.sensors[j].column) = static_cast<float>(fit.values.unit_of(j)) * fit.residuals(place, j);
  }
  return residuals;
}

std::vector<StopLimits::WeatherSlopes> weather_slopes(const Validated& fit, std::size_t columns) {
  std::vector<StopLimits::WeatherSlopes> slopes(columns);
  for (std::size_t j = 0; j < fit.values.sensors.size(); ++j) {
    const Sensor& sensor = fit.values.sensors[j];
    slopes[sensor.column] = fit.values.terms.weather_slopes(row_of(fit.weights, j));
    std::erase_if(slopes[sensor.column], [](const auto& slope) { return slope.second == 0; });
    for (auto& slope : slopes[sensor.column]) slope.second *= sensor.range;
  }
  return slopes;
}

}  // namespace

FittedBaseline fit_baseline(const MachineHistory& history, const Roles& roles, const BaselineOptions& options,
                            const Context& ctx) {
  const std::size_t columns = history.table->values.size();
  std::optional<Validated> fit = fit_values({&history, 1}, roles, options, ctx);
  const auto slopes = fit ? weather_slopes(*fit, columns) : std::vector<StopLimits::WeatherSlopes>(columns);
  if (fit && options.sisters != nullptr) {
    Validated sisters = with_own_offsets(options.sisters->values, history, options.longest_pause);
    if (validates_better(sisters, *fit)) fit = std::move(sisters);
  }
  Baseline baseline{.roles = roles,
                    .stops = StopLimits(history, roles, slopes, options.is_vouched_for),
                    .rows_a_year = options.rows_a_year,
                    .false_cases = options.false_cases,
                    .longest_pause = options.longest_pause,
                    .learnt_rows = history.learnt.size()};
  if (fit) baseline.values = fit->values;
  if (options.sisters != nullptr) baseline.stops.learn_from(options.sisters->stops);
  Matrix residuals = baseline.explains() ? sample_residuals(*fit, history) : Matrix();
  return {std::make_shared<const Baseline>(std::move(baseline)), std::move(residuals)};
}

std::optional<SisterFit> fit_sisters(std::span<const MachineHistory> histories, const Roles& roles,
                                     const BaselineOptions& options, const Context& ctx) {
  std::optional<Validated> fit = fit_values(histories, roles, options, ctx);
  if (!fit) return std::nullopt;
  SisterFit sisters{std::move(fit->values)};
  for (const MachineHistory& history : histories) {
    StopLimits stops(history, roles, std::vector<StopLimits::WeatherSlopes>(history.table->values.size()), true);
    if (stops.count() > sisters.stops.count()) sisters.stops = std::move(stops);
  }
  return sisters;
}

}  // namespace andon
