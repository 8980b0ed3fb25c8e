#include "baseline/regression.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kPartRows = 2048;
constexpr std::size_t kMostRegressedRows = 40000;
constexpr std::size_t kSensorsAtOnce = 128;  // so that the cost grows only linearly with a wide file's columns
constexpr double kRareShare = 0.005;
constexpr double kClearGain = 0.93;  // of the held-out error, for a more flexible fit to be taken
// A term that hardly varied in the history would otherwise get a wild weight.
constexpr double kLeastVariance = 0.05;
constexpr double kRoundingError = 1e-6;

struct Penalty {
  bool lagged;
  double ridge;  // as a share of each term's variance
};
constexpr std::array<Penalty, 5> kPenalties{{{false, 1e-1}, {false, 1e-3}, {false, 1e-5}, {true, 1e-1}, {true, 1e-3}}};

std::optional<Sensor> sensor_in(std::span<const MachineHistory> histories, std::size_t column) {
  std::vector<double> values;
  Sensor sensor{.column = column, .resolution = HUGE_VAL, .least = HUGE_VAL, .most = -HUGE_VAL};
  std::size_t rows = 0;
  std::size_t gaps = 0;
  for (const MachineHistory& history : histories) {
    const std::vector<double> own = history.readings(column);
    values.insert(values.end(), own.begin(), own.end());
    double last = NAN;
    for (const std::size_t row : history.sample) {
      const double value = history.table->values[column][row];
      gaps += std::isnan(value) ? 1 : 0;
      if (std::isnan(value)) continue;
      sensor.least = std::min(sensor.least, value);
      sensor.most = std::max(sensor.most, value);
      if (const double step = std::abs(value - last); step > 0) sensor.resolution = std::min(sensor.resolution, step);
      last = value;
    }
    rows += history.sample.size();
  }
  sensor.centre = quantile(values, 0.5);
  sensor.range = quantile(values, 1 - kRareShare) - quantile(values, kRareShare);
  if (2 * gaps > rows || !(sensor.range > 0) || std::isinf(sensor.range) || std::isinf(sensor.resolution))
    return std::nullopt;
  const double width = sensor.most - sensor.least;
  sensor.least -= width;
  sensor.most += width;
  return sensor;
}

struct BlockMoments {
  std::vector<double> mean;
  Dense covariance;
  double rows;

  explicit BlockMoments(const Scatter& scatter)
      : mean(scatter.mean()), covariance(scatter.covariance()), rows(scatter.weight()) {}
};

/// Uses the first `used` of the `terms`. The moments are of the terms, followed by the sensors.
Dense solve_ridge(const BlockMoments& moments, std::size_t terms, std::size_t used, double ridge) {
  const std::size_t sensors = moments.mean.size() - terms;
  Dense weights(sensors, terms + 1);
  Dense gram = moments.covariance.block(0, 0, used, used);
  for (std::size_t t = 0; t < used; ++t) gram(t, t) += ridge * std::max(kLeastVariance, gram(t, t)) + kRoundingError;
  const Dense slopes = used > 0 ? product(moments.covariance.block(terms, 0, sensors, used), inverse(gram)) : Dense();
  for (std::size_t j = 0; j < sensors; ++j) {
    weights(j, terms) = moments.mean[terms + j];
    for (std::size_t t = 0; t < used; ++t) weights(j, terms) -= (weights(j, t) = slopes(j, t)) * moments.mean[t];
  }
  return weights;
}

void add_squared_errors(const Dense& weights, const BlockMoments& block, std::span<double> sums) {
  const std::size_t terms = weights.cols - 1;
  const Dense spread =
      terms > 0 ? product(weights.block(0, 0, weights.rows, terms), block.covariance.block(0, 0, terms, terms))
                : Dense();
  for (std::size_t j = 0; j < weights.rows; ++j) {
    double variance = block.covariance(terms + j, terms + j);
    double bias = block.mean[terms + j] - weights(j, terms);
    for (std::size_t t = 0; t < terms; ++t) {
      variance += weights(j, t) * (spread(j, t) - 2 * block.covariance(terms + j, t));
      bias -= weights(j, t) * block.mean[t];
    }
    sums[j] += block.rows * (std::max(0.0, variance) + bias * bias);
  }
}

/// Fits the sensors from `first` on, whose sums over each block are given.
void fit_group(std::span<const Scatter> blocks, const ContextTerms& terms, std::size_t first, Regression& best) {
  Scatter all = blocks.front();
  for (const Scatter& block : blocks.subspan(1)) all.add(block);
  const std::vector<BlockMoments> held(blocks.begin(), blocks.end());
  std::vector<BlockMoments> rests;
  for (const Scatter& block : blocks) rests.emplace_back(all.without(block));
  rests.emplace_back(all);

  const auto attempt = [&](std::size_t used, double ridge) {
    std::vector<Dense> fits;
    fits.reserve(rests.size());
    for (const BlockMoments& rest : rests) fits.push_back(solve_ridge(rest, terms.size(), used, ridge));
    std::vector<double> errors(fits.back().rows);
    for (std::size_t b = 0; b < held.size(); ++b) {
      if (held[b].rows > 0) add_squared_errors(fits[b], held[b], errors);
    }
    for (std::size_t j = 0; j < errors.size(); ++j) {
      if (used > 0 && !(errors[j] / all.weight() < kClearGain * best.errors[first + j])) continue;
      best.errors[first + j] = errors[j] / all.weight();
      for (std::size_t b = 0; b < fits.size(); ++b) {
        Dense& kept = b < held.size() ? best.without_block[b] : best.weights;
        for (std::size_t t = 0; t < kept.cols; ++t) kept(first + j, t) = fits[b](j, t);
      }
    }
  };
  attempt(0, 0);
  for (const auto& [lagged, ridge] : kPenalties) {
    const std::size_t used = lagged ? terms.size() : terms.unlagged();
    if (used > (lagged ? terms.unlagged() : 0)) attempt(used, ridge);
  }
}

/// Writes a sensor's readings in these rows into one column. The last good reading stands in for a gap or a glitch.
void fill_readings(const Table& table, std::span<const std::size_t> rows, const Sensor& sensor, float offset,
                   float& last, Matrix& lines, std::size_t place) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double value = table.values[sensor.column][rows[i]];
    if (value >= sensor.least && value <= sensor.most)
      last = static_cast<float>((value - sensor.centre) / sensor.range) - offset;
    lines(i, place) = last;
  }
}

}  // namespace

std::vector<Sensor> find_sensors(std::span<const MachineHistory> histories, const Roles& roles) {
  const std::vector<ColumnSpec>& columns = histories.front().table->schema.columns;
  std::vector<Sensor> sensors;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].type != ColumnType::number || roles.is_input(column)) continue;
    if (const std::optional<Sensor> sensor = sensor_in(histories, column)) sensors.push_back(*sensor);
  }
  return sensors;
}

void visit_history(std::span<const MachineHistory> histories, const ContextTerms& terms, double longest_pause,
                   const std::function<void(const HistoryPart&)>& visit) {
  constexpr std::size_t kLongestBridge = 4096;  // rows that are not learnt, but whose context the lags still follow
  std::size_t total = 0;
  for (const MachineHistory& history : histories) total += history.learnt.size();
  std::size_t done = 0;
  for (std::size_t machine = 0; machine < histories.size(); ++machine) {
    const MachineHistory& history = histories[machine];
    ContextTerms::State state = terms.start();
    std::size_t first = 0;
    for (std::span<const std::size_t> rest = history.learnt; !rest.empty();) {
      if (rest.front() > first + kLongestBridge) {
        first = rest.front() - kLongestBridge;
        state = terms.start();
      }
      const std::size_t block = done * kTimeBlocks / total;
      const std::size_t room = ((block + 1) * total + kTimeBlocks - 1) / kTimeBlocks - done;
      const auto near =
          static_cast<std::size_t>(std::ranges::lower_bound(rest, rest.front() + kPartRows) - rest.begin());
      const std::span<const std::size_t> rows = rest.first(std::min(room, near));
      const double last_time = first > 0 && !history.table->times.empty() ? history.table->times[first - 1] : NAN;
      const auto stopped = std::span(history.stopped).subspan(first, rows.back() + 1 - first);
      visit({machine, block, first, rows, terms(*history.table, first, stopped, longest_pause, last_time, state)});
      first = rows.back() + 1;
      done += rows.size();
      rest = rest.subspan(rows.size());
    }
  }
}

Regression regress(std::span<const MachineHistory> histories, const ContextTerms& terms,
                   std::span<const Sensor> sensors, double longest_pause, const Matrix& offsets, const Context& ctx) {
  std::vector<std::vector<Scatter>> groups;
  for (std::size_t first = 0; first < sensors.size(); first += kSensorsAtOnce)
    groups.emplace_back(kTimeBlocks, Scatter(terms.size() + std::min(kSensorsAtOnce, sensors.size() - first)));
  std::size_t total = 0;
  for (const MachineHistory& history : histories) total += history.learnt.size();
  const std::size_t stride = 1 + total / kMostRegressedRows;
  std::vector<float> last(sensors.size());

  visit_history(histories, terms, longest_pause, [&](const HistoryPart& part) {
    ctx.throw_if_cancelled();
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < part.rows.size(); i += stride) rows.push_back(part.rows[i]);
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const std::size_t first = group * kSensorsAtOnce;
      const std::size_t count = std::min(kSensorsAtOnce, sensors.size() - first);
      Matrix lines(rows.size(), terms.size() + count);
      for (std::size_t i = 0; i < rows.size(); ++i)
        std::ranges::copy(part.terms.terms.row(rows[i] - part.first), lines.row(i).begin());
      for (std::size_t j = first; j < first + count; ++j) {
        fill_readings(*histories[part.machine].table, rows, sensors[j],
                      offsets.rows() > 0 ? offsets(part.machine, j) : 0, last[j], lines, terms.size() + j - first);
      }
      groups[group][part.block].add(lines);
    }
  });

  const Dense blank(sensors.size(), terms.size() + 1);
  Regression best{blank, std::vector(kTimeBlocks, blank), std::vector<double>(sensors.size())};
  parallel_each(ctx, groups.size(),
                [&](std::size_t group) { fit_group(groups[group], terms, group * kSensorsAtOnce, best); });
  return best;
}

AffineMap::AffineMap(const Dense& weights) : constants_(weights.rows) {
  const std::size_t inputs = weights.cols - 1;
  if (inputs > 0) linear_.emplace(weights.block(0, 0, weights.rows, inputs), std::vector<double>(inputs));
  for (std::size_t j = 0; j < weights.rows; ++j) constants_[j] = static_cast<float>(weights(j, inputs));
}

AffineMap::AffineMap(const Reader& in, std::size_t inputs, std::size_t outputs)
    : constants_(in.array<float>("constants", outputs)) {
  if (inputs > 0) linear_ = LinearMap::load(in, inputs, outputs);
}

void AffineMap::save(Writer out) const {
  out.array("constants", constants_);
  if (linear_) linear_->save(out);
}

Matrix AffineMap::operator()(const Matrix& inputs) const {
  Matrix outputs(inputs.rows(), constants_.size());
  if (linear_ && inputs.rows() > 0) linear_->apply(inputs, outputs.values().data());
  for (std::size_t i = 0; i < outputs.rows(); ++i) {
    const std::span<float> row = outputs.row(i);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] += constants_[j];
  }
  return outputs;
}

}  // namespace andon
