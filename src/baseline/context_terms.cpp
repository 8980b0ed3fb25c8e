#include "baseline/context_terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::array kBends{0.02, 0.25, 0.5, 0.75};  // quantiles; the first sets starts and stops apart
constexpr double kLeastBendGap = 0.02;
constexpr std::size_t kRowsForBends = 200;
constexpr double kRareLow = 0.005;  // the share of running rows that may be on their way to or from a stop

constexpr std::size_t kLeastLevelRows = 5;
constexpr std::size_t kMostLags = 7;
constexpr double kLongestLagsAYear = 365.25 * 24 / 15;  // so the longest lag is 15 hours
constexpr double kRowsForEachLag = 30;
constexpr float kWeatherTrust = 0.1F;  // how much the weather's excess counts, beside that of other context
constexpr float kClearlyOutside = 0.02F;
constexpr float kUnknownPast = 0.25F;        // the excess that lagged terms start with
constexpr double kLeastStoppedShare = 0.01;  // for the history to show how the machine cools and warms up again
constexpr std::size_t kRoutineGaps = 5;
constexpr double kGapShare = 0.05;
constexpr double kWeatherGapsAYear = 365.25 * 24;  // the weather hardly changes in an hour
constexpr double kFurthestWeather = 1.5;           // ranges, beyond which its sensor has more likely failed
constexpr double kUnknownMode = 1000;  // ranges of a sensor, by which it may differ in a mode that was not learnt
constexpr double kLeastStill = 3;
constexpr double kForever = 1e15;  // rows

/// The longest run of running rows without a new reading.
double longest_still(std::span<const MachineHistory> histories, std::size_t column) {
  std::size_t longest = 0;
  for (const MachineHistory& history : histories) {
    double last = NAN;
    std::size_t run = 0;
    for (const std::size_t row : history.learnt) {
      const double value = history.table->values[column][row];
      run = std::isnan(value) || value == last ? run + 1 : 0;
      if (!std::isnan(value)) last = value;
      longest = std::max(longest, run);
    }
  }
  return static_cast<double>(longest);
}

/// A column that is logged less often than the others keeps its last reading in between.
double trusted_gap(std::span<const MachineHistory> histories, std::size_t column) {
  std::vector<double> gaps;
  double rows = 0;
  for (const MachineHistory& history : histories) {
    double run = 0;
    for (const std::size_t row : history.learnt) {
      const bool is_gap = std::isnan(history.table->values[column][row]);
      if (!is_gap && run > 0) gaps.push_back(run);
      run = is_gap ? run + 1 : 0;
    }
    rows += static_cast<double>(history.learnt.size());
  }
  const bool is_routine =
      gaps.size() >= kRoutineGaps && std::accumulate(gaps.begin(), gaps.end(), 0.0) > kGapShare * rows;
  return is_routine ? 2 * quantile(gaps, 0.9) : 0;
}

/// A set point rests for as long as it likes, so only a column that kept moving can be seen to stick.
double trusted_still(std::span<const MachineHistory> histories, std::size_t column) {
  constexpr double kRestingShare = 0.5;
  double moves = 0;
  double steps = 0;
  for (const MachineHistory& history : histories) {
    const std::vector<double>& values = history.table->values[column];
    for (std::size_t i = 1; i < history.sample.size(); ++i, ++steps)
      moves += values[history.sample[i]] != values[history.sample[i - 1]] ? 1 : 0;
  }
  return moves < (1 - kRestingShare) * steps ? kForever : kLeastStill + 2 * longest_still(histories, column);
}

}  // namespace

ContextTerms::ContextTerms(std::span<const MachineHistory> histories, const Roles& roles, double rows_a_year) {
  double running = 0;
  double stopped = 0;
  double longest_stop = 0;
  for (const MachineHistory& history : histories) {
    running += static_cast<double>(history.learnt.size());
    double run = 0;
    for (const std::size_t row : history.healthy) {
      run = history.stopped[row] != 0 ? run + 1 : 0;
      stopped += history.stopped[row];
      longest_stop = std::max(longest_stop, run);
    }
  }
  knows_stops_ = stopped > kLeastStoppedShare * running;
  for (const ContextColumn& context : roles.context) {
    if (histories.front().table->schema.columns[context.column].type == ColumnType::category) {
      add_levels(histories, context.column);
    } else {
      add_number(histories, context);
    }
  }
  if (roles.mode) add_levels(histories, *roles.mode);
  for (Input& input : inputs_) {
    const double least = input.shape == Shape::linear ? rows_a_year / kWeatherGapsAYear : 0;
    input.longest_gap = std::max(least, trusted_gap(histories, input.column));
  }
  if (knows_stops_) inputs_.push_back({.shape = Shape::running, .longest_still = 2 * longest_stop});
  const double longest =
      std::min(running / static_cast<double>(histories.size()) / kRowsForEachLag, rows_a_year / kLongestLagsAYear);
  while (3 * lags_.back() <= longest && lags_.size() < kMostLags) lags_.push_back(3 * lags_.back());
  count_terms();
}

void ContextTerms::add_number(std::span<const MachineHistory> histories, const ContextColumn& context) {
  Input input{.shape = context.is_weather ? Shape::linear : Shape::bent, .column = context.column};
  std::vector<double> running;
  std::vector<double> stopped;
  for (const MachineHistory& history : histories) {
    const std::vector<double>& values = history.table->values[context.column];
    for (const std::size_t row : history.sample) running.push_back(values[row]);
    for (const std::size_t row : history.healthy) {
      if (knows_stops_ && history.stopped[row] != 0) stopped.push_back(values[row]);
    }
  }
  running = readings(running);
  stopped = readings(stopped);
  if (running.empty()) running.push_back(0);
  input.low = std::fmin(quantile(running, 0), quantile(stopped, kRareLow));
  input.running_low = quantile(running, stopped.empty() ? 0 : kRareLow);
  input.high = std::max(quantile(running, 1), input.low + std::max(1e-3 * std::abs(input.low), 1e-12));
  input.longest_still = trusted_still(histories, context.column);
  for (const double share : kBends) {
    const double bend = (quantile(running, share) - input.low) / (input.high - input.low);
    const bool is_apart = bend > (input.points.empty() ? 0 : input.points.back()) + kLeastBendGap;
    if (!context.is_weather && running.size() >= kRowsForBends && is_apart && bend < 1 - kLeastBendGap)
      input.points.push_back(bend);
  }
  inputs_.push_back(std::move(input));
}

void ContextTerms::add_levels(std::span<const MachineHistory> histories, std::size_t column) {
  std::map<double, std::size_t> counts;
  for (const MachineHistory& history : histories) {
    for (const std::size_t row : history.learnt) {
      if (const double value = history.table->values[column][row]; !std::isnan(value)) ++counts[value];
    }
  }
  Input input{.shape = Shape::levels, .column = column, .longest_still = kForever};
  for (const auto& [level, count] : counts) {
    if (count >= kLeastLevelRows) input.points.push_back(level);
  }
  std::ranges::stable_sort(input.points, std::greater{}, [&](double level) { return counts[level]; });
  input.points.resize(std::min(input.points.size(), kMostModes));
  inputs_.push_back(std::move(input));
}

void ContextTerms::count_terms() {
  for (const Input& input : inputs_) unlagged_ += input.size();
}

std::size_t ContextTerms::Input::size() const { return points.size() + (shape == Shape::levels ? 0 : 1); }

float ContextTerms::Input::expand(double reading, std::span<float> terms) const {
  if (shape == Shape::levels) {
    for (std::size_t k = 0; k < points.size(); ++k) terms[k] = points[k] == reading ? 1 : 0;
    return std::ranges::count(points, reading) > 0 ? 0 : 1;
  }
  const double share = (reading - low) / (high - low);
  const double held =
      shape == Shape::linear ? std::clamp(share, -kFurthestWeather, 1 + kFurthestWeather) : std::clamp(share, 0.0, 1.0);
  terms[0] = static_cast<float>(held - 0.5);
  for (std::size_t k = 0; k < points.size(); ++k) terms[k + 1] = static_cast<float>(std::max(0.0, held - points[k]));
  const double excess = std::max({0.0, running_low - reading, reading - high}) / (high - low);
  const double of_weather = kWeatherTrust * excess + std::max(0.0, excess - kFurthestWeather) * 2;
  return static_cast<float>(std::min(1.0, shape == Shape::linear ? of_weather : excess));
}

std::pair<double, double> ContextTerms::range_of(std::size_t column) const {
  for (const Input& input : inputs_) {
    if (input.column == column && input.shape <= Shape::linear) return {input.running_low, input.high};
  }
  return {NAN, NAN};
}

ContextTerms::State ContextTerms::start() const {
  return {std::vector<float>(size()), std::vector<float>(excess_size()), std::vector<double>(inputs_.size(), NAN),
          std::vector<double>(2 * inputs_.size())};
}

/// Fills in the unlagged part of the state, and returns a column that lies clearly outside.
std::uint32_t ContextTerms::expand_row(const Table& table, std::size_t row, bool stopped, State& state) const {
  std::uint32_t outside = kNoColumn;
  float furthest = kClearlyOutside;
  const std::span<double> gaps = std::span(state.still).subspan(inputs_.size());
  if (knows_stops_) gaps.back() = stopped ? gaps.back() + 1 : 0;
  const bool is_known_stop = stopped && knows_stops_ && gaps.back() <= inputs_.back().longest_still;
  std::span<float> terms = state.terms;
  for (std::size_t k = 0; k < inputs_.size(); terms = terms.subspan(inputs_[k++].size())) {
    const Input& input = inputs_[k];
    if (input.shape == Shape::running) {
      terms[0] = stopped ? -1 : 0;
      state.excess[k] = stopped && !is_known_stop ? 1 : 0;
      continue;
    }
    const double reading = table.values[input.column][row];
    const bool is_gap = std::isnan(reading);
    state.still[k] = is_gap || (reading == state.readings[k] && !stopped) ? state.still[k] + 1 : 0;
    gaps[k] = is_gap ? gaps[k] + 1 : 0;
    if (!is_gap) state.readings[k] = reading;
    const bool is_unknown = std::isnan(state.readings[k]);
    const float excess = input.expand(is_unknown ? (input.low + input.high) / 2 : state.readings[k], terms);
    const bool is_lost = is_unknown || state.still[k] > input.longest_still || gaps[k] > input.longest_gap;
    state.excess[k] = is_lost ? 1 : is_known_stop ? 0 : excess;
    if (is_lost || stopped || excess <= furthest) continue;
    furthest = excess;
    outside = static_cast<std::uint32_t>(input.column);
  }
  return outside;
}

ContextTerms::Rows ContextTerms::operator()(const Table& table, std::size_t begin,
                                            std::span<const std::uint8_t> stopped, double longest_pause,
                                            double last_time, State& state) const {
  Rows rows{Matrix(stopped.size(), size()), Matrix(stopped.size(), excess_size()),
            std::vector<std::uint32_t>(stopped.size(), kNoColumn)};
  for (std::size_t i = 0; i < stopped.size() && !inputs_.empty(); ++i) {
    const double time = table.times.empty() ? NAN : table.times[begin + i];
    const bool is_fresh = !state.has_started || (longest_pause > 0 && time - last_time > longest_pause);
    rows.outside[i] = expand_row(table, begin + i, stopped[i] != 0, state);
    for (std::size_t lag = 1; lag < lags_.size(); ++lag) {
      const float rate = is_fresh ? 1 : 1 / lags_[lag];
      float* const terms = &state.terms[lag * unlagged_];
      for (std::size_t t = 0; t < unlagged_; ++t) terms[t] += rate * (state.terms[t] - terms[t]);
      float* const excess = &state.excess[lag * inputs_.size()];
      for (std::size_t k = 0; k < inputs_.size(); ++k) {
        excess[k] += rate * (state.excess[k] - excess[k]);
        if (is_fresh && inputs_[k].shape != Shape::linear) excess[k] = std::max(excess[k], kUnknownPast);
        if (excess[k] < 1e-6F) excess[k] = 0;
      }
    }
    // Averages that decay for long would become denormal numbers, which are slow.
    for (float& term : state.terms) term = std::abs(term) < 1e-12F ? 0 : term;
    std::ranges::copy(state.terms, rows.terms.row(i).begin());
    std::ranges::copy(state.excess, rows.excess.row(i).begin());
    state.has_started = true;
    last_time = time;
  }
  return rows;
}

std::vector<double> ContextTerms::spans(std::span<const double> weights) const {
  constexpr std::size_t kSteps = 8;
  std::vector<double> spans;
  for (std::size_t lag = 0; lag < lags_.size(); ++lag) {
    for (const Input& input : inputs_) {
      std::vector<double> places = input.points;
      if (input.shape != Shape::levels) {
        places.resize(kSteps + 1);
        for (std::size_t s = 0; s <= kSteps; ++s)
          places[s] = std::lerp(input.low, input.high, static_cast<double>(s) / kSteps);
      }
      std::vector<float> terms(input.size());
      for (double& place : places) {
        input.expand(place, terms);
        place = std::inner_product(terms.begin(), terms.end(), weights.begin(), 0.0);
      }
      double span = places.empty() ? 0 : std::ranges::max(places) - std::ranges::min(places);
      // A power rises fastest at the top of its range, and goes on so beyond it.
      if (input.shape == Shape::bent) span = std::max(span, kSteps * std::abs(places[kSteps] - places[kSteps - 1]));
      if (input.shape == Shape::levels && lag == 0) span = kUnknownMode;
      spans.push_back(span);
      weights = weights.subspan(input.size());
    }
  }
  return spans;
}

std::vector<std::pair<std::size_t, double>> ContextTerms::weather_slopes(std::span<const double> weights) const {
  std::vector<std::pair<std::size_t, double>> slopes;
  std::size_t first = 0;
  for (const Input& input : inputs_) {
    if (input.shape == Shape::linear) {
      double sum = 0;
      for (std::size_t lag = 0; lag < lags_.size(); ++lag) sum += weights[lag * unlagged_ + first];
      slopes.emplace_back(input.column, sum / (input.high - input.low));
    }
    first += input.size();
  }
  return slopes;
}

void ContextTerms::save(Writer out) const {
  for (const Input& input : inputs_) {
    Writer saved = out.append("inputs");
    saved.count("shape", static_cast<std::size_t>(input.shape));
    saved.count("column", input.column);
    saved.array("bounds", std::array{input.low, input.high, input.running_low, input.longest_still, input.longest_gap});
    saved.array("points", input.points);
  }
  out.array("lags", lags_);
  out.count("knows_stops", knows_stops_ ? 1 : 0);
}

ContextTerms::ContextTerms(const Reader& in, const Schema& schema)
    : lags_(in.array<float>("lags")), knows_stops_(in.count("knows_stops") == 1) {
  Reader::require(!lags_.empty() && lags_.size() <= kMostLags && std::ranges::min(lags_) >= 1, "lags");
  for (const Reader& saved : in.list("inputs")) {
    const auto bounds = saved.array<double>("bounds", 5);
    inputs_.push_back({static_cast<Shape>(saved.count("shape", static_cast<std::size_t>(Shape::running))),
                       saved.count("column", schema.columns.size() - 1), bounds[0], bounds[1], bounds[2],
                       saved.array<double>("points"), bounds[3], bounds[4]});
    Reader::require(bounds[1] > bounds[0] && inputs_.back().points.size() <= kMostModes, "bounds");
  }
  count_terms();
}

}  // namespace andon
