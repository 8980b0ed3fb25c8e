#include "numeric/statistics.hpp"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace andon {

std::vector<double> readings(std::span<const double> values) {
  std::vector<double> kept(values.begin(), values.end());
  std::erase_if(kept, [](double value) { return std::isnan(value); });
  return kept;
}

Moments moments(std::span<const double> values) {
  if (values.empty()) return {NAN, NAN};
  const auto count = static_cast<double>(values.size());
  double shift = 0;
  for (const double value : values) shift += value - values[0];
  const double mean = values[0] + shift / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / count)};
}

double quantile(std::span<double> values, double share) {
  if (values.empty()) return NAN;
  const double position = share * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), lower, values.end());
  const double fraction = position - std::floor(position);
  return fraction == 0 ? *lower : std::lerp(*lower, *std::min_element(lower + 1, values.end()), fraction);
}

double robust_deviation(std::span<const double> values, double median) {
  std::vector<double> distances(values.size());
  std::ranges::transform(values, distances.begin(), [&](double value) { return std::abs(value - median); });
  return kMadToDeviation * quantile(distances, 0.5);
}

std::vector<double> ranks(std::span<const double> values) {
  std::vector<std::pair<double, std::size_t>> order(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) order[i] = {values[i], i};
  std::sort(order.begin(), order.end());
  std::vector<double> result(values.size());
  for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    while (end < order.size() && order[end].first == order[begin].first) ++end;
    for (std::size_t i = begin; i < end; ++i) result[order[i].second] = static_cast<double>(begin + end - 1) / 2;
  }
  return result;
}

double lag_one_autocorrelation(std::span<const double> values) {
  const auto [mean, deviation] = moments(values);
  if (!(deviation > 0)) return 0;
  double sum = 0;
  for (std::size_t i = 1; i < values.size(); ++i) sum += (values[i] - mean) * (values[i - 1] - mean);
  return sum / (deviation * deviation * static_cast<double>(values.size()));
}

std::vector<double> autocorrelation(std::span<const double> values, std::size_t lags) {
  const auto [mean, deviation] = moments(values);
  if (!(deviation > 0) || lags == 0) return std::vector<double>(lags);
  std::vector<double> padded(std::bit_ceil(values.size() + lags + 4));
  for (std::size_t i = 0; i < values.size(); ++i) padded[i] = (values[i] - mean) / deviation;

  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<std::complex<double>> spectrum;
  fft.fwd(spectrum, padded);
  for (auto& bin : spectrum) bin = std::norm(bin) / static_cast<double>(values.size());
  fft.inv(padded, spectrum);
  padded.resize(lags);
  return padded;
}

double correlation_time(std::span<const double> values) {
  constexpr double kFaded = 0.05;
  double sum = 0;
  for (const double correlation : autocorrelation(ranks(values), values.size() / 4)) {
    if (correlation < kFaded) break;
    sum += correlation;
  }
  return std::max(1.0, 2 * sum - 1);
}

std::size_t dominant_period(std::span<const double> values) {
  const double strong = std::max(0.4, 4 / std::sqrt(static_cast<double>(values.size()) + 1));
  const std::vector<double> correlations = autocorrelation(values, values.size() / 3 + 2);
  // A period's peak is the highest point between two crossings of zero.
  std::size_t peak = 0;
  bool crossed = false;
  for (std::size_t lag = 1; lag < correlations.size(); ++lag) {
    if (correlations[lag] < 0) {
      if (peak > 0) break;
      crossed = true;
    } else if (crossed && correlations[lag] > (peak > 0 ? correlations[peak] : strong)) {
      peak = lag;
    }
  }
  return peak + 1 < correlations.size() ? peak : 0;
}

}  // namespace andon
