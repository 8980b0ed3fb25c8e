#include "numeric/statistics.hpp"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace andon {
namespace {

/// Moves the values that pass to the front, and counts them. It has no branch on a value, which could not be predicted.
template <class Test>
std::size_t partition_evenly(std::span<double> values, Test passes) {
  std::size_t passed = 0;
  for (double& place : values) {
    const double value = std::exchange(place, values[passed]);
    values[passed] = value;
    passed += passes(value) ? 1 : 0;
  }
  return passed;
}

/// Does what std::nth_element does, in a quarter of the time.
void select_nth(std::span<double> values, std::size_t nth) {
  constexpr std::size_t kProbes = 7;
  constexpr std::size_t kFew = 32;
  constexpr int kMostPasses = 40;
  for (int pass = 0; values.size() > kFew && pass < kMostPasses; ++pass) {
    std::array<double, kProbes> probes{};
    for (std::size_t p = 0; p < kProbes; ++p) probes[p] = values[(2 * p + 1) * values.size() / (2 * kProbes)];
    std::ranges::sort(probes);
    const double pivot = probes[nth * kProbes / values.size()];
    std::size_t front = partition_evenly(values, [pivot](double value) { return value < pivot; });
    if (front == 0) {
      front = partition_evenly(values, [pivot](double value) { return value == pivot; });
      if (nth < front) return;
    }
    values = nth < front ? values.first(front) : values.subspan(front);
    if (nth >= front) nth -= front;
  }
  std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(nth), values.end());
}

}  // namespace

std::vector<double> readings(std::span<const double> values) {
  std::vector<double> kept(values.begin(), values.end());
  std::erase_if(kept, [](double value) { return std::isnan(value); });
  return kept;
}

Moments moments(std::span<const double> values) {
  if (values.empty()) return {NAN, NAN};
  const auto count = static_cast<double>(values.size());
  const auto sum = [&](auto term) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{}, term);
  };
  const double mean = values[0] + sum([first = values[0]](double value) { return value - first; }) / count;
  const double squares = sum([mean](double value) { return (value - mean) * (value - mean); });
  return {mean, std::sqrt(squares / count)};
}

double quantile(std::span<double> values, double share) {
  if (values.empty()) return NAN;
  const double position = share * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(position);
  select_nth(values, static_cast<std::size_t>(position));
  const double fraction = position - std::floor(position);
  return fraction == 0 ? *lower : std::lerp(*lower, std::ranges::min(std::span(lower + 1, values.end())), fraction);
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

  thread_local Eigen::FFT<double> fft;  // it keeps its tables of sines, which cost as much as a transform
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
