#include "baseline/baseline.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace andon {
namespace {

constexpr float kBandDeviations = 3;

/// Judges the running rows of a batch, one after another.
class RowJudge {
 public:
  RowJudge(const ExpectedValues& values, const ContextTerms::Rows& terms, std::span<const double> offsets,
           Expectations& result)
      : values_(values),
        offsets_(values.offsets),
        predicted_(values.regression(terms.terms)),
        doubts_(values.doubt(terms.excess)),
        result_(result) {
    for (std::size_t j = 0; j < offsets_.size() && !offsets.empty(); ++j) {
      const Sensor& sensor = values.sensors[j];
      offsets_[j] += scaled_reading(sensor, sensor.centre + offsets[sensor.column]);
    }
  }

  void judge(const Table& table, std::size_t row, std::size_t i, BaselineState& state) {
    ShiftLimits::State& means = state.means;
    const std::size_t count = values_.sensors.size();
    const std::span<float> predicted = predicted_.row(i);
    const std::span<const float> doubts = doubts_.row(i);
    for (std::size_t j = 0; j < count; ++j) {
      const Sensor& sensor = values_.sensors[j];
      predicted[j] += offsets_[j];
      const float deviation = values_.deviations[j];
      const float doubt = doubts[j] / deviation;
      const float residual = (scaled_reading(sensor, table.values[sensor.column][row]) - predicted[j]) / deviation;
      residuals_[j] = beyond_doubt(residual, doubt);
      const float size = 1 + residuals_[j] * residuals_[j];
      weights_[j] = std::isnan(size) ? 0 : size / (size + doubt * doubt);
      trusts_[j] = state.rows_away[j] > 0 ? 0 : weights_[j];
    }
    values_.peers.explain(residuals_, trusts_, explained_);
    values_.limits.add(residuals_, explained_, weights_, means);
    std::ranges::fill(for_case_, 0);
    std::ranges::fill(for_alarm_, 0);
    values_.limits.judge(means, for_case_, for_alarm_);
    result_.has_recovered[i] = values_.limits.follow_recovery(means, state.rows_away) ? 1 : 0;

    for (std::size_t j = 0; j < count; ++j) {
      const Sensor& sensor = values_.sensors[j];
      const float deviation = values_.deviations[j];
      const auto range = static_cast<float>(sensor.range);
      const std::size_t column = sensor.column;
      result_.expected[i * result_.bands.cols() + column] =
          sensor.centre + sensor.range * (predicted[j] + deviation * explained_[j]);
      result_.bands(i, column) = range * (kBandDeviations * deviation * values_.limits.row_deviation(j) + doubts[j]);
      // A lasting shift within the limits is no news to the plans either.
      const float tolerated = values_.limits.tolerated_shift(means, j);
      result_.residuals(i, column) = range * deviation * (residuals_[j] - tolerated);
      result_.case_shifts(i, column) = for_case_[j];
      result_.alarm_shifts(i, column) = std::isnan(residuals_[j]) ? 0 : for_alarm_[j];
    }
  }

 private:
  const ExpectedValues& values_;
  std::vector<float> offsets_;
  Matrix predicted_;
  Matrix doubts_;
  Expectations& result_;
  std::vector<float> residuals_ = std::vector<float>(values_.sensors.size());
  std::vector<float> weights_ = residuals_;
  std::vector<float> trusts_ = residuals_;  // in each sensor as a peer
  std::vector<float> explained_ = residuals_;
  std::vector<float> for_case_ = residuals_;
  std::vector<float> for_alarm_ = residuals_;
};

void judge_running(const Baseline& baseline, const Table& table, std::size_t begin,
                   std::span<const std::uint8_t> stopped, std::span<const double> offsets, BaselineState& state,
                   Expectations& result) {
  const ExpectedValues& values = *baseline.values;
  ContextTerms::Rows terms = values.terms(table, begin, stopped, baseline.longest_pause, state.last_time, state.terms);
  RowJudge judge(values, terms, offsets, result);
  for (std::size_t i = 0; i < stopped.size(); ++i) {
    if (result.is_resting[i] == 0) judge.judge(table, begin + i, i, state);
  }
  result.outside = std::move(terms.outside);
  if (!table.times.empty()) state.last_time = table.times[begin + stopped.size() - 1];
}

/// A reading beyond an engineering limit counts as a shift, whatever explains it.
void judge_limits(std::span<const Condition> limits, const Table& table, std::size_t row, std::size_t i,
                  Expectations& result) {
  for (const Condition& limit : limits) {
    if (limit.holds(table, row) != true) continue;
    for (Matrix* shifts : {&result.case_shifts, &result.alarm_shifts}) {
      if (float& shift = (*shifts)(i, limit.column); std::abs(shift) < 1) shift = limit.is_upper_limit() ? 1 : -1;
    }
    if (double& expected = result.expected[i * result.bands.cols() + limit.column]; std::isnan(expected))
      expected = limit.value;
  }
}

ExpectedValues load_values(const Reader& in, const Schema& schema) {
  const ContextTerms terms(in.child("terms"), schema);
  const auto columns = in.array<std::uint64_t>("columns");
  const std::size_t count = columns.size();
  const auto centres = in.array<double>("centres", count);
  const auto ranges = in.array<double>("ranges", count);
  ExpectedValues values{.terms = terms,
                        .regression = AffineMap(in.child("regression"), terms.size(), count),
                        .doubt = AffineMap(in.child("doubt"), terms.excess_size(), count),
                        .offsets = in.array<float>("offsets", count),
                        .deviations = in.array<float>("deviations", count),
                        .peers = Peers(in.child("peers"), count),
                        .limits = ShiftLimits(in.child("limits"), count),
                        .machines = in.count("machines")};
  for (std::size_t j = 0; j < count; ++j) {
    Reader::require(columns[j] < schema.columns.size() && (j == 0 || columns[j] > columns[j - 1]), "columns");
    Reader::require(ranges[j] > 0 && values.deviations[j] > 0, "ranges");
    values.sensors.push_back({columns[j], centres[j], ranges[j]});
  }
  return values;
}

void save_values(const ExpectedValues& values, Writer out) {
  std::vector<std::uint64_t> columns;
  std::vector<double> centres;
  std::vector<double> ranges;
  for (const Sensor& sensor : values.sensors) {
    columns.push_back(sensor.column);
    centres.push_back(sensor.centre);
    ranges.push_back(sensor.range);
  }
  values.terms.save(out.child("terms"));
  out.array("columns", columns);
  out.array("centres", centres);
  out.array("ranges", ranges);
  values.regression.save(out.child("regression"));
  values.doubt.save(out.child("doubt"));
  out.array("offsets", values.offsets);
  out.array("deviations", values.deviations);
  values.peers.save(out.child("peers"));
  values.limits.save(out.child("limits"));
  out.count("machines", values.machines);
}

}  // namespace

std::optional<std::size_t> ExpectedValues::sensor_of(std::size_t column) const {
  const auto found = std::ranges::lower_bound(sensors, column, {}, &Sensor::column);
  if (found == sensors.end() || found->column != column) return std::nullopt;
  return found - sensors.begin();
}

double ExpectedValues::band(std::size_t sensor) const {
  return kBandDeviations * unit_of(sensor) * limits.row_deviation(sensor);
}

Baseline Baseline::bare(const Schema& schema, double time_step) {
  return {.stops = StopLimits(schema), .rows_a_year = andon::rows_a_year(schema, time_step)};
}

BaselineState Baseline::start() const {
  return values
             ? BaselineState{values->terms.start(), values->limits.start(), std::vector<float>(values->sensors.size())}
             : BaselineState();
}

Expectations Baseline::expect(const Table& table, std::size_t begin, std::span<const std::uint8_t> downtime,
                              BaselineState& state, std::span<const double> offsets) const {
  const std::size_t rows = downtime.size();
  const std::size_t columns = table.values.size();
  Expectations result{.expected = std::vector<double>(rows * columns, NAN),
                      .bands = Matrix(rows, columns),
                      .residuals = Matrix(rows, columns),
                      .case_shifts = Matrix(rows, columns),
                      .alarm_shifts = Matrix(rows, columns),
                      .is_downtime = {downtime.begin(), downtime.end()},
                      .has_recovered = std::vector<std::uint8_t>(rows),
                      .outside = std::vector<std::uint32_t>(rows, kNoColumn)};
  std::ranges::fill(result.residuals.values(), NAN);
  std::vector<std::uint8_t> stopped(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    const bool was_stopped = state.stopped_rows > 0;
    stopped[i] = downtime[i] != 0 || is_stopped(roles.running, table, begin + i, was_stopped) ? 1 : 0;
    state.stopped_rows = stopped[i] != 0 ? state.stopped_rows + 1 : 0;
    result.stopped_rows.push_back(state.stopped_rows);
    result.is_resting.push_back(stopped[i] != 0 || (was_stopped && !roles.running.empty()) ? 1 : 0);
    if (result.is_resting[i] == 0) continue;
    stops.judge(table, begin + i, state.stopped_rows, offsets, result.case_shifts.row(i),
                std::span(result.expected).subspan(i * columns, columns));
    std::ranges::copy(result.case_shifts.row(i), result.alarm_shifts.row(i).begin());
  }
  if (values && rows > 0) judge_running(*this, table, begin, stopped, offsets, state, result);
  for (std::size_t i = 0; i < rows && !roles.limits.empty(); ++i) {
    if (result.is_resting[i] == 0) judge_limits(roles.limits, table, begin + i, i, result);
  }
  return result;
}

void Baseline::save(Writer out) const {
  roles.save(out.child("roles"));
  stops.save(out.child("stops"));
  if (values) save_values(*values, out.child("values"));
  out.number("rows_a_year", rows_a_year);
  out.number("false_cases", false_cases);
  out.number("longest_pause", longest_pause);
  out.count("learnt_rows", learnt_rows);
}

Baseline Baseline::load(const Reader& in, const Schema& schema) {
  Baseline baseline{.roles = Roles::load(in.child("roles"), schema),
                    .stops = StopLimits(in.child("stops"), schema),
                    .rows_a_year = in.number("rows_a_year"),
                    .false_cases = in.number("false_cases"),
                    .longest_pause = in.number("longest_pause"),
                    .learnt_rows = in.count("learnt_rows")};
  Reader::require(baseline.rows_a_year > 0 && baseline.false_cases > 0, "false_cases");
  if (in.has("values")) baseline.values = load_values(in.child("values"), schema);
  return baseline;
}

void BaselineState::save(Writer out) const {
  out.array("terms", terms.terms);
  out.array("excess", terms.excess);
  out.array("readings", terms.readings);
  out.array("still", terms.still);
  out.count("has_started", terms.has_started ? 1 : 0);
  out.array("means", means);
  out.array("rows_away", rows_away);
  out.count("stopped_rows", stopped_rows);
  out.array("last_time", std::array{last_time});
}

void BaselineState::load(const Reader& in) {
  terms = {in.array<float>("terms", terms.terms.size()), in.array<float>("excess", terms.excess.size()),
           in.array<double>("readings", terms.readings.size()), in.array<double>("still", terms.still.size()),
           in.count("has_started") == 1};
  means = in.array<float>("means", means.size());
  rows_away = in.array<float>("rows_away", rows_away.size());
  stopped_rows = in.count("stopped_rows");
  last_time = in.array<double>("last_time", 1)[0];
}

}  // namespace andon
