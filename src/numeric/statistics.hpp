// Statistics of one column. Unless said otherwise values hold no gaps, and an empty column gives NaN.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace andon {

/// Turns a median absolute deviation into the deviation of a normal distribution.
inline constexpr double kMadToDeviation = 1.4826;

/// `values` without the gaps.
std::vector<double> readings(std::span<const double> values);

struct Moments {
  double mean = 0;
  double deviation = 0;  // of the population; exactly 0 for a constant
};

Moments moments(std::span<const double> values);

/// Interpolated between order statistics. Reorders `values`.
double quantile(std::span<double> values, double share);

/// The scaled median absolute deviation.
double robust_deviation(std::span<const double> values, double median);

/// From 0; tied values share their mean rank.
std::vector<double> ranks(std::span<const double> values);

/// Zero for a constant.
double lag_one_autocorrelation(std::span<const double> values);

/// For lags 0 to `lags` - 1, by FFT. Zeros for a constant.
std::vector<double> autocorrelation(std::span<const double> values, std::size_t lags);

/// How many consecutive values carry as much as one independent value: the integrated autocorrelation of the ranks.
double correlation_time(std::span<const double> values);

/// The lag of the first strong peak of the autocorrelation, seen at least three times over; 0 for none.
std::size_t dominant_period(std::span<const double> values);

}  // namespace andon
