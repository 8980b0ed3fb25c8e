#include "baseline/shift_limits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostWindows = 8;              // each is four times as long as the last
constexpr double kLongestWindowsAYear = 365.25 / 3;  // so the longest is at most three days
constexpr double kLeastLongestWindow = 16;           // rows, where a row is longer than those days allow
constexpr double kWindowsInHistory = 16;
constexpr std::size_t kFirstSlowWindow = 2;
constexpr float kSlowClip = 12;  // deviations that a slow window takes of one row, so that a spike does not fill it
constexpr std::size_t kMeanSamples = 1024;
constexpr float kLeastSpread = 1e-3F;

// The tails of a real machine's means are far heavier than those of noise. These were chosen on the wind turbines of
// docs/reference/benchmarks/plant.md.
constexpr double kTailScale = 1.15;  // spreads, of an exponential tail
constexpr double kTailPower = 0.22;  // of a Pareto tail beyond the history's extreme
constexpr double kLeastStretch = 2;
constexpr double kLightTail = 1.5;  // the history's extreme over its 99th percentile
constexpr float kLeastShift = 2;    // deviations of one row

constexpr double kAlarmStretch = 0.75;  // of a case's stretch beyond the history's extreme

// These three say when a sensor is far off, when it is back, and when it was off for long.
constexpr float kFarSpreads = 5;
constexpr float kBackSpreads = 2;
constexpr float kLongAwayRows = 20;

constexpr std::size_t kLevelStretches = 8;
constexpr double kWanderingShare = 0.3;  // of the variance, that lies between those stretches' means
constexpr double kSettledRows = 8;       // independent ones
constexpr double kSettledRatio = 1.5;
constexpr double kWanderPower = 2;

constexpr std::size_t kLeastJointSensors = 6;
constexpr float kJointClip = 5;             // spreads
constexpr float kLeastJointSpread = 0.25F;  // deviations of one row
constexpr double kLeastJointLimit = 1.8;
constexpr double kJointSpreads = 0.7;  // of those that a single mean needs

/// A sensor that kept moving one way has not shown its range, and its limits are so many times wider. The test is von
/// Neumann's ratio of the stretches' means, which is about 2 if they are independent and near 0 for a trend.
double unsettledness(MatrixView residuals, std::size_t sensor) {
  const std::size_t stride = 1 + residuals.rows / kMeanSamples;
  const std::vector<double> values =
      column_of({residuals.data, residuals.rows / stride, residuals.cols, residuals.stride * stride}, sensor);
  const std::size_t length = values.size() / kLevelStretches;
  std::vector<double> means;
  for (std::size_t s = 0; s < kLevelStretches && length > 1; ++s)
    means.push_back(moments(std::span(values).subspan(s * length, length)).mean);
  const double variance = std::pow(moments(means).deviation, 2);
  if (!(variance > kWanderingShare * std::pow(moments(values).deviation, 2))) return 1;
  double steps = 0;
  for (std::size_t s = 1; s < means.size(); ++s) steps += std::pow(means[s] - means[s - 1], 2) / (kLevelStretches - 1);
  return std::pow(std::max(1.0, kSettledRatio * variance / steps), kWanderPower);
}

/// `means` are one window's. The small shifts of other sensors are taken to have been the fault's consequences.
void forget_fault(std::span<float> means, std::span<const float> limits, std::size_t sensor) {
  const std::span<float> left = means.subspan(limits.size());
  if (std::abs(left[sensor]) <= limits[sensor]) return;
  for (std::size_t j = 0; j < limits.size(); ++j) {
    if (j == sensor || std::abs(left[j]) < limits[j]) means[j] = left[j] = 0;
  }
}

}  // namespace

struct ShiftLimits::Extremes {
  Matrix top;                   // the largest size of each mean
  Matrix rare;                  // its 99th percentile
  std::vector<float> own;       // the largest size of each residual, before its peers explain any of it
  std::vector<Matrix> samples;  // for each window, some rows' means
};

void ShiftLimits::add(std::span<const float> residuals, std::span<const float> explained,
                      std::span<const float> weights, State& state) const {
  const std::size_t sensors = residuals.size();
  float rate = 1;
  for (std::size_t window = 0; window < spreads_.rows(); ++window, rate /= 4) {
    float* const own = &state[2 * window * sensors];
    float* const left = own + sensors;
    const float clip = window < kFirstSlowWindow ? 1e15F : kSlowClip;
#pragma omp simd
    for (std::size_t j = 0; j < sensors; ++j) {
      const bool is_read = residuals[j] == residuals[j];  // NOLINT(misc-redundant-expression): it vectorises
      const float residual = is_read ? residuals[j] : 0;
      const float step = is_read ? rate * weights[j] : 0;
      const float unexplained = residual - explained[j];
      own[j] += step * ((residual > clip ? clip : residual < -clip ? -clip : residual) - own[j]);
      left[j] += step * ((unexplained > clip ? clip : unexplained < -clip ? -clip : unexplained) - left[j]);
    }
  }
}

/// What the peers leave counts only as far as the sensor itself moved that way. Otherwise a peer has moved.
void ShiftLimits::agreed_means(const State& state, std::size_t window, std::span<float> means) const {
  const std::size_t sensors = means.size();
  const float* const own = &state[2 * window * sensors];
  const float* const left = own + sensors;
#pragma omp simd
  for (std::size_t j = 0; j < sensors; ++j) {
    const float smaller = std::abs(left[j]) < 2 * std::abs(own[j]) ? left[j] : 2 * own[j];
    means[j] = own[j] * left[j] > 0 ? smaller : 0;
  }
}

float ShiftLimits::joint_shift(std::span<const float> means, std::size_t window) const {
  float sum = 0;
  for (std::size_t j = 0; j < means.size(); ++j) {
    const float spreads = std::min(std::abs(means[j]) / std::max(spreads_(window, j), kLeastJointSpread), kJointClip);
    sum += spreads * spreads;
  }
  return std::sqrt(sum / static_cast<float>(means.size()));
}

void ShiftLimits::judge(const State& state, std::span<float> for_case, std::span<float> for_alarm) const {
  const std::size_t sensors = for_case.size();
  thread_local std::vector<float> scratch;
  scratch.resize(sensors);
  float* const means = scratch.data();
  const float* const recent = &state[3 * sensors];
  const float* const recent_spreads = spreads_.row(1).data();
  for (std::size_t window = 0; window < spreads_.rows(); ++window) {
    agreed_means(state, window, scratch);
    const float* const case_limits = case_limits_.row(window).data();
    const float* const alarm_limits = alarm_limits_.row(window).data();
    const bool is_slow = window >= kFirstSlowWindow;
#pragma omp simd
    for (std::size_t j = 0; j < sensors; ++j) {
      // A slow mean outlasts its cause, so it does not count once the latest rows are clearly back.
      const float latest = (means[j] > 0 ? recent[j] : -recent[j]) + 2 * recent_spreads[j];
      const float mean = is_slow && 2 * latest < std::abs(means[j]) ? 0 : means[j];
      const float of_case = mean / case_limits[j];
      const float of_alarm = mean / alarm_limits[j];
      for_case[j] = std::abs(of_case) > std::abs(for_case[j]) ? of_case : for_case[j];
      for_alarm[j] = std::abs(of_alarm) > std::abs(for_alarm[j]) ? of_alarm : for_alarm[j];
      means[j] = mean;
    }
    if (joint_limits_[window] == 0) continue;
    const float joint =
        (joint_shift(scratch, window) - joint_usual_[window]) / (joint_limits_[window] - joint_usual_[window]);
    if (joint < 0.25F) continue;
    float largest = 0;
    for (std::size_t j = 0; j < sensors; ++j)
      largest = std::max(largest, std::abs(means[j] /= std::max(spreads_(window, j), kLeastJointSpread)));
    for (std::size_t j = 0; j < sensors; ++j) {
      const float part = joint * means[j] / largest;
      if (std::abs(part) > std::abs(for_case[j])) for_case[j] = part;
      if (std::abs(part) > std::abs(for_alarm[j])) for_alarm[j] = part;
    }
  }
}

ShiftLimits::Extremes ShiftLimits::measure(MatrixView held_out, const Peers& peers,
                                           std::span<const std::size_t> starts) {
  const std::size_t sensors = held_out.cols;
  const std::size_t windows = spreads_.rows();
  const std::size_t stride = 1 + held_out.rows / kMeanSamples;
  Extremes extremes{Matrix(windows, sensors), Matrix(windows, sensors), std::vector<float>(sensors),
                    std::vector<Matrix>(windows)};
  const std::vector<float> weights(sensors, 1);
  std::vector<float> explained(sensors);
  std::vector<float> means(sensors);
  std::vector<double> squares(windows * sensors);
  State state = start();
  for (std::size_t i = 0; i < held_out.rows; ++i) {
    if (std::ranges::binary_search(starts, i)) state = start();
    peers.explain(held_out.row(i), weights, explained);
    add(held_out.row(i), explained, weights, state);
    for (std::size_t j = 0; j < sensors; ++j) extremes.own[j] = std::max(extremes.own[j], std::abs(state[j]));
    for (std::size_t window = 0; window < windows; ++window) {
      if (window > kFirstSlowWindow && i % stride != 0 && i % 8 != 0) continue;  // a slow mean hardly moves in between
      agreed_means(state, window, means);
      float* const top = extremes.top.row(window).data();
#pragma omp simd
      for (std::size_t j = 0; j < sensors; ++j) top[j] = std::abs(means[j]) > top[j] ? std::abs(means[j]) : top[j];
      if (i % stride != 0) continue;
      extremes.samples[window].append({means.data(), 1, sensors, sensors});
      const float* const left = &state[(2 * window + 1) * sensors];
      for (std::size_t j = 0; j < sensors; ++j) squares[window * sensors + j] += double{left[j]} * left[j];
    }
  }
  for (std::size_t window = 0; window < windows; ++window) {
    const Matrix& samples = extremes.samples[window];
    std::vector<double> sizes(samples.rows());
    for (std::size_t j = 0; j < sensors; ++j) {
      for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::abs(samples(i, j));
      const double spread = std::sqrt(squares[window * sensors + j] / static_cast<double>(sizes.size()));
      spreads_(window, j) = std::max(kLeastSpread, static_cast<float>(spread));
      extremes.rare(window, j) = std::max(spreads_(window, j), static_cast<float>(quantile(sizes, 0.99)));
    }
  }
  return extremes;
}

ShiftLimits::ShiftLimits(MatrixView held_out, const Peers& peers, const LimitOptions& options) {
  const std::size_t sensors = held_out.cols;
  const auto rows = static_cast<double>(held_out.rows);
  const double longest =
      std::min(rows / kWindowsInHistory, std::max(kLeastLongestWindow, options.rows_a_year / kLongestWindowsAYear));
  std::size_t windows = kFirstSlowWindow;
  while (windows < kMostWindows && std::pow(4, windows) <= longest) ++windows;
  spreads_ = case_limits_ = alarm_limits_ = Matrix(windows, sensors);
  const Extremes extremes = measure(held_out, peers, options.starts);

  // Each mean may open a false case so rarely that all of them together keep to the budget.
  const double rows_between = options.rows_a_year / options.false_cases * static_cast<double>(sensors * windows);
  const double stretch = std::max(kLeastStretch, std::pow(rows_between / rows, kTailPower));
  const auto spreads_at = [&](std::size_t window) {
    return kTailScale * std::log(std::max(1000.0, rows_between / std::pow(4, window)));
  };
  for (std::size_t j = 0; j < sensors; ++j) {
    const double alarm_stretch = std::max(kLeastStretch, kAlarmStretch * stretch);
    double least = std::max(kLeastShift, options.negligible[j]);
    // A residual that drifts for as long as the history lasts has not shown how far it goes.
    if (const double shortfall = kSettledRows * correlation_rows(j) / rows; options.has_context && shortfall > 1)
      least = std::max(least, shortfall * alarm_stretch * extremes.top(windows - 1, j));
    // Without context, nothing tells a shift from a change of load. It counts only well outside all that was seen.
    if (!options.has_context)
      least = std::max(least, std::max(alarm_stretch, kLeastStretch * unsettledness(held_out, j)) * extremes.own[j]);
    for (std::size_t window = 0; window < windows; ++window) {
      const double top = extremes.top(window, j);
      const double heavy = top * std::sqrt(std::max(1.0, top / extremes.rare(window, j) / kLightTail));
      const double alarm = std::max(least, alarm_stretch * top);
      const double limit = std::max({alarm, stretch * heavy, spreads_at(window) * spreads_(window, j)});
      case_limits_(window, j) = static_cast<float>(limit);
      alarm_limits_(window, j) = static_cast<float>(options.has_context ? limit : alarm);
    }
  }
  joint_usual_.resize(windows);
  joint_limits_.resize(windows);
  // Without context, sensors that move together may only be following a load that nobody measures.
  if (options.has_context) set_joint_limits(extremes, spreads_at(windows - 1), stretch);
}

/// Wear can move many sensors by less than any one of them would show.
void ShiftLimits::set_joint_limits(const Extremes& extremes, double spreads, double stretch) {
  if (spreads_.cols() < kLeastJointSensors) return;
  for (std::size_t window = kFirstSlowWindow; window < spreads_.rows(); ++window) {
    const Matrix& samples = extremes.samples[window];
    std::vector<double> shifts(samples.rows());
    for (std::size_t i = 0; i < shifts.size(); ++i) shifts[i] = joint_shift(samples.row(i), window);
    const Moments usual = moments(shifts);
    const double room = std::max({kLeastJointLimit - usual.mean, kJointSpreads * spreads * usual.deviation,
                                  stretch * (std::ranges::max(shifts) - usual.mean)});
    joint_usual_[window] = static_cast<float>(usual.mean);
    joint_limits_[window] = usual.mean + room < kJointClip ? static_cast<float>(usual.mean + room) : 0;
  }
}

bool ShiftLimits::follow_recovery(State& state, std::span<float> rows_away) const {
  const std::size_t sensors = rows_away.size();
  bool has_recovered = false;
  for (std::size_t j = 0; j < sensors; ++j) {
    const float spread = spreads_(1, j);
    const float recent = std::abs(state[2 * sensors + j]);
    if (recent > std::max(kFarSpreads * spread, kLeastShift)) {
      rows_away[j] = std::min(rows_away[j] + 1, kLongAwayRows);
    } else if (recent < std::max(kBackSpreads * spread, kLeastShift / 2)) {
      if (std::exchange(rows_away[j], 0) < kLongAwayRows) continue;
      has_recovered = true;
      for (std::size_t window = kFirstSlowWindow; window < spreads_.rows(); ++window)
        forget_fault(std::span(state).subspan(2 * window * sensors, 2 * sensors), case_limits_.row(window), j);
    }
  }
  return has_recovered && std::ranges::max(rows_away) == 0;
}

float ShiftLimits::tolerated_shift(const State& state, std::size_t sensor) const {
  const std::size_t slowest = spreads_.rows() - 1;
  if (slowest <= kFirstSlowWindow) return 0;
  const float limit = alarm_limits_(slowest, sensor);
  float shift = std::clamp(state[2 * slowest * spreads_.cols() + sensor], -limit, limit);
  for (std::size_t window = 1; window < slowest; ++window) {
    const float mean = state[2 * window * spreads_.cols() + sensor];
    shift = std::clamp(shift, std::min(0.0F, mean), std::max(0.0F, mean));
  }
  return shift;
}

void ShiftLimits::allow_for_offsets(double rows) {
  for (std::size_t j = 0; j < spreads_.cols(); ++j) {
    const double variance = std::pow(row_deviation(j), 2) * std::min(1.0, correlation_rows(j) / rows);
    for (std::size_t window = 0; window < spreads_.rows(); ++window) {
      const auto factor = static_cast<float>(std::sqrt(1 + variance / std::pow(spreads_(window, j), 2)));
      for (Matrix* scaled : {&spreads_, &case_limits_, &alarm_limits_}) (*scaled)(window, j) *= factor;
    }
  }
}

/// For a process that forgets at the rate 1 / T, a moving mean of w rows keeps T / (T + w) of its variance.
double ShiftLimits::correlation_rows(std::size_t sensor) const {
  const double kept = std::min(0.98, std::pow(spreads_(spreads_.rows() - 1, sensor) / spreads_(0, sensor), 2));
  return std::max(1.0, 2 * static_cast<double>(longest_window()) * kept / (1 - kept));
}

float ShiftLimits::smallest_shift(std::size_t sensor) const {
  float smallest = HUGE_VALF;
  for (std::size_t window = 0; window < case_limits_.rows(); ++window) {
    const float limit = case_limits_(window, sensor);
    if (window < kFirstSlowWindow || limit < kSlowClip) smallest = std::min(smallest, limit);
  }
  return smallest;
}

void ShiftLimits::save(Writer out) const {
  spreads_.save(out, "spreads");
  case_limits_.save(out, "case_limits");
  alarm_limits_.save(out, "alarm_limits");
  out.array("joint_usual", joint_usual_);
  out.array("joint_limits", joint_limits_);
}

ShiftLimits::ShiftLimits(const Reader& in, std::size_t sensors)
    : spreads_(Matrix::load(in, "spreads", sensors)),
      case_limits_(Matrix::load(in, "case_limits", sensors)),
      alarm_limits_(Matrix::load(in, "alarm_limits", sensors)),
      joint_usual_(in.array<float>("joint_usual", spreads_.rows())),
      joint_limits_(in.array<float>("joint_limits", spreads_.rows())) {
  const std::size_t windows = spreads_.rows();
  Reader::require(windows >= kFirstSlowWindow && windows <= kMostWindows, "spreads");
  for (const Matrix* limits : {&spreads_, &case_limits_, &alarm_limits_}) {
    const auto is_valid = [](float limit) { return limit > 0 && std::isfinite(limit); };
    Reader::require(limits->rows() == windows && std::ranges::all_of(limits->values(), is_valid), "case_limits");
  }
}

}  // namespace andon
