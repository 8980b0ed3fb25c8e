#include "tasks/cycles/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kWarpedPhases = 6;
constexpr std::size_t kWarpedPoints = 120;
// For each sensor: as dear as a miss by a third of its range. So edges are matched, and noise bends no plateau.
constexpr float kStretchCost = 0.1F;
constexpr double kEqualLengths = 0.04;  // the spread of the lengths, under which cycles are only stretched evenly
constexpr std::size_t kMostSteps = 40;
constexpr double kRegularShare = 0.5;      // of cycles, which have the usual steps
constexpr double kClockShare = 0.9;        // of rows, at which a clock has moved on
constexpr double kResolutionShare = 2e-4;  // of a sensor's range

double quantile_over(std::span<const Cycle> cycles, double share, const std::function<double(const Cycle&)>& get) {
  std::vector<double> values(cycles.size());
  std::ranges::transform(cycles, values.begin(), get);
  values = readings(values);
  return quantile(values, share);
}

double median_over(std::span<const Cycle> cycles, const std::function<double(const Cycle&)>& get) {
  return quantile_over(cycles, 0.5, get);
}

double longest_gap_in(std::span<const double> values) {
  double longest = 0;
  double gap = 0;
  for (const double value : values) longest = std::max(longest, gap = std::isnan(value) ? gap + 1 : 0);
  return longest;
}

bool stands_still(std::span<const double> values) {
  const std::vector<double> own = readings(values);
  return std::ranges::adjacent_find(own, std::not_equal_to()) == own.end();
}

double filled_share(std::span<const double> values) {
  return static_cast<double>(std::ranges::count_if(values, [](double value) { return !std::isnan(value); })) /
         static_cast<double>(values.size());
}

double rising_share(std::span<const double> values) {
  double rises = 0;
  for (std::size_t i = 1; i < values.size(); ++i) rises += values[i] > values[i - 1] ? 1 : 0;
  return values.size() > 1 ? rises / static_cast<double>(values.size() - 1) : NAN;
}

std::vector<double> steps_in(std::span<const double> values) {
  std::vector<double> steps = readings(values);
  steps.erase(std::ranges::unique(steps).begin(), steps.end());
  return steps;
}

/// Gives the commonest order of a column's values, and the share of the cycles that have it.
std::pair<std::vector<double>, double> usual_steps(std::span<const Cycle> cycles, std::size_t column) {
  std::map<std::vector<double>, double> shares;
  for (const Cycle& cycle : cycles) {
    if (std::vector<double> steps = steps_in(cycle.values[column]); steps.size() <= kMostSteps)
      shares[std::move(steps)] += 1 / static_cast<double>(cycles.size());
  }
  if (shares.empty()) return {};
  return *std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; });
}

void find_steps(std::span<const Cycle> cycles, const Schema& schema, const Cutting& cutting, bool may_infer,
                Alignment& alignment) {
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    const bool is_given = j == cutting.step_column;
    if (!is_given && (!may_infer || schema.columns[j].type != ColumnType::category)) continue;
    auto [steps, share] = usual_steps(cycles, j);
    if (is_given && steps.empty()) {
      throw Error(ErrorCode::bad_usage, "'" + shortened(schema.columns[j].name) + "' changes too often to hold steps",
                  "Give --step a column that has at most " + counted(kMostSteps, "step") + " in a cycle");
    }
    if (!is_given && (share < kRegularShare || steps.size() <= std::max<std::size_t>(alignment.steps.size(), 1)))
      continue;
    alignment.step_column = j;
    alignment.steps = std::move(steps);
  }
}

void find_clock(std::span<const Cycle> cycles, const Schema& schema, const RunRequest& request, Alignment& alignment) {
  const auto take = [&](Alignment::Timing timing, std::size_t column, const auto& times_of) {
    if (alignment.timing != Alignment::Timing::rows ||
        !(median_over(cycles, [&](const Cycle& cycle) { return rising_share(times_of(cycle)); }) >= kClockShare))
      return;
    alignment.timing = timing;
    alignment.clock_column = column;
    alignment.row_time = median_over(cycles, [&](const Cycle& cycle) {
      return cycle.rows() > 1
                 ? (times_of(cycle).back() - times_of(cycle).front()) / static_cast<double>(cycle.rows() - 1)
                 : NAN;
    });
  };
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    const std::string& name = schema.columns[j].name;
    const bool is_named = request.read.time
                              ? fold(name) == fold(*request.read.time)
                              : data::named_like_time(name) || data::has_word(name, "time zeit second seconds sec ms");
    if (is_named) take(Alignment::Timing::column, j, [j](const Cycle& cycle) { return std::span(cycle.values[j]); });
  }
  take(Alignment::Timing::dates, 0, [](const Cycle& cycle) { return std::span(cycle.times); });
}

/// Gaps take the reading before them, or at the start the first.
std::vector<double> without_gaps(std::vector<double> values) {
  double last = *std::ranges::find_if_not(values, [](double value) { return std::isnan(value); });
  for (double& value : values) last = value = std::isnan(value) ? last : value;
  return values;
}

CycleSensor learn_sensor(std::span<const Cycle> cycles, std::size_t column) {
  CycleSensor sensor{.column = column, .filled_share = median_over(cycles, [&](const Cycle& cycle) {
                                         return filled_share(cycle.values[column]);
                                       })};
  sensor.longest_gap =
      quantile_over(cycles, 0.95, [&](const Cycle& cycle) { return longest_gap_in(cycle.values[column]); });
  sensor.may_stand_still =
      quantile_over(cycles, 0.995, [&](const Cycle& cycle) { return stands_still(cycle.values[column]); }) > 0;
  bool falls = false;
  std::size_t rising_cycles = 0;
  double last = NAN;
  for (const Cycle& cycle : cycles) {
    const double before = last;
    for (const double value : readings(cycle.values[column])) falls |= value < std::exchange(last, value);
    rising_cycles += last > before ? 1 : 0;
  }
  sensor.is_total = !falls && rising_cycles > 1;
  const auto extreme = [&](double share) {
    return median_over(cycles, [&](const Cycle& cycle) {
      std::vector<double> values = readings(cycle.values[column]);
      const double start = sensor.is_total && !values.empty() ? values.front() : 0;
      return quantile(values, share) - start;
    });
  };
  const double low = extreme(0);
  const double high = extreme(1);
  sensor.centre = (low + high) / 2;
  sensor.range = high > low ? high - low : high != 0 ? std::abs(high) : 1;
  return sensor;
}

Matrix scaled_for_warping(const Alignment& alignment, const Matrix& values) {
  Matrix scaled(values.rows(), kWarpedPoints);
  for (std::size_t c = 0; c < values.rows(); ++c) {
    const CycleSensor& sensor = alignment.sensors[c];
    std::ranges::transform(part_means(values.row(c), kWarpedPoints), scaled.row(c).begin(),
                           [&](float value) { return static_cast<float>((value - sensor.centre) / sensor.range); });
  }
  return scaled;
}

/// Gives the place among the usual steps of each row's. A step that does not belong stays in the phase before it.
std::vector<std::size_t> phases_of(const Alignment& alignment, const Cycle& cycle) {
  std::vector<std::size_t> phases;
  auto phase = alignment.steps.begin();
  for (const double step : cycle.values[alignment.step_column.value()]) {
    if (const auto next = std::find(phase, alignment.steps.end(), step); next != alignment.steps.end()) phase = next;
    phases.push_back(static_cast<std::size_t>(phase - alignment.steps.begin()));
  }
  return phases;
}

std::vector<std::size_t> edges_of(const Alignment& alignment, const Cycle& cycle, const Matrix& values) {
  std::vector<std::size_t> edges{0};
  if (alignment.step_column) {
    const std::vector<std::size_t> phases = phases_of(alignment, cycle);
    for (std::size_t p = 1; p < alignment.steps.size(); ++p)
      edges.push_back(static_cast<std::size_t>(std::ranges::lower_bound(phases, p) - phases.begin()));
  } else if (alignment.reference.rows() > 0) {
    const std::vector<std::size_t> path = warp_path(alignment.reference, scaled_for_warping(alignment, values));
    for (std::size_t p = 1; p < kWarpedPhases; ++p)
      edges.push_back(path[p * kWarpedPoints / kWarpedPhases] * cycle.rows() / kWarpedPoints);
  }
  edges.push_back(cycle.rows());
  return edges;
}

}  // namespace

std::vector<std::size_t> warp_path(MatrixView reference, MatrixView curves) {
  const float stretch = kStretchCost * static_cast<float>(reference.rows);
  Matrix costs(reference.cols + 1, curves.cols + 1);
  std::ranges::fill(costs.values(), HUGE_VALF);
  costs(0, 0) = 0;
  for (std::size_t i = 0; i < reference.cols; ++i) {
    for (std::size_t k = 0; k < curves.cols; ++k) {
      float miss = 0;
      for (std::size_t c = 0; c < reference.rows; ++c)
        miss += (reference(c, i) - curves(c, k)) * (reference(c, i) - curves(c, k));
      costs(i + 1, k + 1) = miss + std::min({costs(i, k), costs(i, k + 1) + stretch, costs(i + 1, k) + stretch});
    }
  }
  std::vector<std::size_t> path(reference.cols);
  for (std::size_t i = reference.cols, k = curves.cols; i > 0 && k > 0;) {
    path[i - 1] = k - 1;
    const float both = costs(i - 1, k - 1);
    const float up = costs(i - 1, k) + stretch;
    const float left = costs(i, k - 1) + stretch;
    i -= std::min(both, up) <= left ? 1 : 0;
    k -= both <= up || left < up ? 1 : 0;
  }
  return path;
}

std::size_t Alignment::phases() const { return step_column ? steps.size() : reference.rows() > 0 ? kWarpedPhases : 1; }

CurveShape Alignment::shape() const {
  CurveShape shape{sensors.size(), phases()};
  for (const CycleSensor& sensor : sensors)
    shape.resolutions.push_back(static_cast<float>(kResolutionShare * sensor.range + 1e-6 * std::abs(sensor.centre)));
  shape.resolutions.push_back(static_cast<float>(row_time / 2));
  return shape;
}

std::optional<std::size_t> Alignment::missing_sensor(const Cycle& cycle) const {
  constexpr double kLeastFilled = 0.8;    // of the usual share
  constexpr double kBridgedShare = 0.01;  // of the cycle, in one gap
  constexpr double kMayBeMissing = 2;     // readings, however few there are
  for (const CycleSensor& sensor : sensors) {
    const double share = filled_share(cycle.values[sensor.column]);
    const double lacking = (sensor.filled_share - share) * static_cast<double>(cycle.rows());
    if (share == 0 || (share < kLeastFilled * sensor.filled_share && lacking > kMayBeMissing)) return sensor.column;
    const double bridged =
        std::max({kMayBeMissing, 2 * sensor.longest_gap, kBridgedShare * static_cast<double>(cycle.rows())});
    if (longest_gap_in(cycle.values[sensor.column]) > bridged) return sensor.column;
  }
  return {};
}

std::optional<std::size_t> Alignment::stuck_sensor(const Cycle& cycle) const {
  for (const CycleSensor& sensor : sensors) {
    if (!sensor.may_stand_still && stands_still(cycle.values[sensor.column])) return sensor.column;
  }
  return {};
}

bool Alignment::is_timed(const Cycle& cycle) const {
  if (timing == Timing::dates) return cycle.times.size() == cycle.rows();
  return timing == Timing::rows || filled_share(cycle.values[clock_column]) > 0;
}

std::optional<std::size_t> Alignment::stray_step(const Cycle& cycle) const {
  if (!step_column) return {};
  const std::vector<std::size_t> phases = phases_of(*this, cycle);
  for (std::size_t row = 0; row < cycle.rows(); ++row) {
    const double step = cycle.values[*step_column][row];
    if (!std::isnan(step) && step != steps[phases[row]]) return row;
  }
  return {};
}

Curves Alignment::curves_of(const Cycle& cycle) const {
  constexpr double kLargestReading = 1e15;  // whose square is still a float
  Curves curves{Matrix(sensors.size(), cycle.rows())};
  for (std::size_t c = 0; c < sensors.size(); ++c) {
    const std::vector<double> values = without_gaps(cycle.values[sensors[c].column]);
    const double start = sensors[c].is_total ? values.front() : 0;
    std::ranges::transform(values, curves.values.row(c).begin(), [&](double value) {
      return static_cast<float>(std::clamp(value - start, -kLargestReading, kLargestReading));
    });
  }
  curves.edges = edges_of(*this, cycle, curves.values);
  std::vector<double> times(cycle.rows());
  std::iota(times.begin(), times.end(), 0);
  if (timing != Timing::rows) times = without_gaps(timing == Timing::dates ? cycle.times : cycle.values[clock_column]);
  times.push_back(times.back() + row_time);
  for (std::size_t p = 0; p < phases(); ++p) {
    const double duration = times[curves.edges[p + 1]] - times[curves.edges[p]];
    curves.durations.push_back(static_cast<float>(std::clamp(duration, -kLargestReading, kLargestReading)));
  }
  return curves;
}

Alignment learn_alignment(std::span<const Cycle> cycles, const Schema& schema, const Cutting& cutting,
                          const RunRequest& request, std::vector<UnusedColumn>& unused) {
  Alignment alignment;
  find_steps(cycles, schema, cutting, !request.cycles.step, alignment);
  find_clock(cycles, schema, request, alignment);
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    const ColumnSpec& column = schema.columns[j];
    if (j == alignment.step_column || (alignment.timing == Alignment::Timing::column && j == alignment.clock_column))
      continue;
    if (column.type == ColumnType::category) {
      if (std::ranges::count(cutting.trigger, j, &Condition::column) == 0)
        unused.push_back({column.name, column.type, "words or codes, which make no curve"});
    } else if (const CycleSensor sensor = learn_sensor(cycles, j); sensor.filled_share > 0) {
      alignment.sensors.push_back(sensor);
    } else {
      unused.push_back({column.name, column.type, "without a reading in most cycles"});
    }
  }
  if (alignment.sensors.empty())
    throw Error(ErrorCode::bad_data, "The cycles have no column of readings", "Export the sensors too");

  std::vector<const Cycle*> by_length;
  for (const Cycle& cycle : cycles) {
    if (!alignment.missing_sensor(cycle) && alignment.is_timed(cycle)) by_length.push_back(&cycle);
  }
  if (alignment.step_column || by_length.empty()) return alignment;
  std::ranges::stable_sort(by_length, {}, &Cycle::rows);
  const auto length = [&](std::size_t tenths) {
    return static_cast<double>(by_length[by_length.size() * tenths / 10]->rows());
  };
  if (length(8) - length(2) > std::max(kEqualLengths * length(5), 2.0))
    alignment.reference = scaled_for_warping(alignment, alignment.curves_of(*by_length[by_length.size() / 2]).values);
  return alignment;
}

void Alignment::save(Writer out) const {
  for (const CycleSensor& sensor : sensors) {
    Writer saved = out.append("sensors");
    saved.count("column", sensor.column);
    saved.count("is_total", sensor.is_total ? 1 : 0);
    saved.number("filled_share", sensor.filled_share);
    saved.number("centre", sensor.centre);
    saved.number("range", sensor.range);
    saved.number("longest_gap", sensor.longest_gap);
    saved.count("may_stand_still", sensor.may_stand_still ? 1 : 0);
  }
  out.count("timing", static_cast<std::size_t>(timing));
  out.count("clock_column", clock_column);
  out.number("row_time", row_time);
  if (step_column) out.count("step_column", *step_column);
  out.array("steps", steps);
  if (reference.rows() > 0) reference.save(out, "reference");
}

Alignment Alignment::load(const Reader& in, const Schema& schema) {
  const std::size_t last = schema.columns.size() - 1;
  Alignment alignment{.timing = static_cast<Timing>(in.count("timing", static_cast<std::size_t>(Timing::column))),
                      .clock_column = in.count("clock_column", last),
                      .row_time = in.number("row_time"),
                      .steps = in.array<double>("steps")};
  for (const Reader& saved : in.list("sensors")) {
    alignment.sensors.push_back({saved.count("column", last), saved.count("is_total") == 1,
                                 saved.number("filled_share"), saved.number("centre"), saved.number("range"),
                                 saved.number("longest_gap"), saved.count("may_stand_still") == 1});
  }
  if (in.has("step_column")) {
    const ColumnSpec& column = schema.columns[alignment.step_column.emplace(in.count("step_column", last))];
    const auto is_step = [&](double step) {
      return column.type != ColumnType::category || (step >= 0 && step < static_cast<double>(column.levels.size()));
    };
    Reader::require(!alignment.steps.empty() && std::ranges::all_of(alignment.steps, is_step), "steps");
  }
  if (in.has("reference")) alignment.reference = Matrix::load(in, "reference", kWarpedPoints);
  Reader::require(alignment.reference.rows() == 0 || alignment.reference.rows() == alignment.sensors.size(),
                  "reference");
  return alignment;
}

}  // namespace andon
