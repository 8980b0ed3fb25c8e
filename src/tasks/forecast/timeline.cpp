#include "tasks/forecast/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "data/cells/stamp.hpp"
#include "data/time.hpp"
#include "engine/encoder.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using data::kSecondsPerDay;

constexpr std::size_t kMostTimelineSteps = 65536;
constexpr std::size_t kMostTimelineCells = std::size_t{1} << 23U;
constexpr double kMonth = 365.25 * kSecondsPerDay / 12;
constexpr double kSpikeWidths = 4;
constexpr std::size_t kRowsPerSpike = 200;
constexpr double kLeastSeason = 0.2;  // autocorrelation
constexpr double kLongerSeasonsLead = 0.05;

/// Gives each value less the mean of the `span` around it, and 0 for a gap.
std::vector<double> detrended(std::span<const double> values, std::size_t span) {
  std::vector<double> sums{0};
  std::vector<double> counts{0};
  for (const double value : values) {
    sums.push_back(sums.back() + (std::isnan(value) ? 0 : value));
    counts.push_back(counts.back() + (std::isnan(value) ? 0 : 1));
  }
  std::vector<double> rest(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t first = std::min(i - std::min(i, span / 2), values.size() - span);
    const double mean = (sums[first + span] - sums[first]) / (counts[first + span] - counts[first]);
    if (std::abs(values[i] - mean) > 1e-9 * std::abs(mean)) rest[i] = values[i] - mean;
  }
  return rest;
}

/// Readings far outside the central 95% and from both neighbours. If they are common, they are part of the signal.
std::size_t remove_spikes(std::span<double> values) {
  std::vector<double> sorted = readings(values);
  const double low = quantile(sorted, 0.025);
  const double high = quantile(sorted, 0.975);
  const double far = kSpikeWidths * (high - low);
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < values.size() && far > 0; ++i) {
    const auto is_near = [&](std::size_t other) {
      return other < values.size() && std::abs(values[other] - values[i]) < far;
    };
    if ((values[i] > high + far || values[i] < low - far) && !is_near(i - 1) && !is_near(i + 1)) found.push_back(i);
  }
  if (found.size() > 1 + sorted.size() / kRowsPerSpike) return 0;
  for (const std::size_t i : found) values[i] = NAN;
  return found.size();
}

}  // namespace

Spacing Spacing::of(const Table& table) {
  Spacing spacing{usual_time_step(table.times)};
  if (spacing.step == 0 || table.schema.time->clock != Clock::calendar) return spacing;
  const double months = std::round(spacing.step / kMonth);
  const bool monthly = months >= 1 && months <= 12 && std::abs(spacing.step - months * kMonth) < 3 * kSecondsPerDay;
  const auto on_its_day = [&](double time) {
    return std::abs(
               months_after(table.times.back(), static_cast<int>(std::lround((time - table.times.back()) / kMonth))) -
               time) <= 3 * kSecondsPerDay;
  };
  if (monthly && std::ranges::all_of(table.times, on_its_day)) spacing.months = static_cast<int>(months);
  return spacing;
}

double Spacing::after(double time, std::ptrdiff_t steps) const {
  if (months > 0) return months_after(time, static_cast<int>(steps) * months);
  return time + static_cast<double>(steps) * (step > 0 ? step : 1);
}

double Spacing::steps_between(double earlier, double later) const {
  return std::round((later - earlier) / (months > 0 ? months * kMonth : step));
}

Timeline::Timeline(const Table& table, std::span<const std::size_t> columns, Spacing given)
    : spacing(table.times.empty() ? Spacing() : given), values(columns.size()) {
  const auto has_reading = [&](std::size_t row) {
    return std::ranges::any_of(columns, [&](std::size_t c) { return !std::isnan(table.values[c][row]); });
  };
  std::size_t end = table.rows();
  while (end > 0 && !has_reading(end - 1)) --end;
  rows_after = table.rows() - end;
  if (end == 0) return;
  end_time = spacing.step > 0 ? table.times[end - 1] : static_cast<double>(table.row_numbers[end - 1]);

  const auto most =
      static_cast<double>(std::clamp<std::size_t>(kMostTimelineCells / columns.size(), 4096, kMostTimelineSteps));
  for (std::size_t row = end; row-- > 0; ++rows_used) {
    const double back =
        spacing.step > 0 ? spacing.steps_between(table.times[row], end_time) : static_cast<double>(rows_used);
    if (back < 0 || back >= most) break;
    const auto step = static_cast<std::size_t>(back);
    rows_overridden += step < steps() && has_reading(row) ? 1 : 0;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      values[c].resize(std::max(values[c].size(), step + 1), NAN);
      if (std::isnan(values[c][step])) values[c][step] = table.values[columns[c]][row];
    }
  }
  rows_before = end - rows_used;
  for (std::vector<double>& column : values) {
    std::ranges::reverse(column);
    spikes.push_back(remove_spikes(column));
  }
}

std::size_t season_of(std::span<const double> values, Spacing spacing, bool in_seconds) {
  std::vector<double> candidates;
  for (const std::size_t span : {values.size(), values.size() / 8, values.size() / 64}) {
    if (span >= 8) candidates.push_back(static_cast<double>(dominant_period(detrended(values, span))));
  }
  if (spacing.months > 0) {
    candidates.push_back(12.0 / spacing.months);
  } else if (in_seconds && spacing.step > 0) {
    candidates.insert(candidates.end(), {kSecondsPerDay / spacing.step, 7 * kSecondsPerDay / spacing.step});
  }
  std::ranges::sort(candidates);
  std::size_t best = 0;
  double to_beat = std::max(kLeastSeason, 3 / std::sqrt(static_cast<double>(values.size()) + 1));
  for (const double length : candidates) {
    if (length < 2 || 2 * length > static_cast<double>(values.size())) continue;
    const auto period = static_cast<std::size_t>(std::lround(length));
    const double strength = autocorrelation(detrended(values, period), period + 1)[period];
    if (strength <= to_beat + (best > 0 && 2 * period > 3 * best ? kLongerSeasonsLead : 0)) continue;
    to_beat = strength;
    best = period;
  }
  return best;
}

}  // namespace andon
