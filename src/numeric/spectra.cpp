#include "numeric/spectra.hpp"

#include <kiss_fftr.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numbers>

namespace andon {
namespace {

using Complex = std::complex<float>;

constexpr std::size_t kMostKeptSizes = 16;
constexpr double kTukeyTaper = 0.25;

/// Tables take longer to make than to use, so each thread keeps those of the latest sizes.
template <auto kMake>
auto& for_size(std::size_t size) {
  thread_local std::map<std::size_t, decltype(kMake(size))> kept;
  if (const auto found = kept.find(size); found != kept.end()) return found->second;
  if (kept.size() == kMostKeptSizes) kept.clear();
  return kept[size] = kMake(size);
}

struct FreePlan {
  void operator()(void* plan) const { kiss_fft_free(plan); }
};

std::unique_ptr<kiss_fftr_state, FreePlan> real_plan(std::size_t size) {
  return {kiss_fftr_alloc(static_cast<int>(size), 0, nullptr, nullptr), {}};
}

std::unique_ptr<kiss_fft_state, FreePlan> inverse_plan(std::size_t size) {
  return {kiss_fft_alloc(static_cast<int>(size), 1, nullptr, nullptr), {}};
}

/// A periodic window, of which this share is tapered. At 1 it is Hann's.
std::vector<float> tukey_window(std::size_t size, double taper) {
  std::vector<float> window(size);
  for (std::size_t i = 0; i < size; ++i) {
    const double inwards = 2 * static_cast<double>(std::min(i, size - i)) / (taper * static_cast<double>(size));
    window[i] = static_cast<float>((1 - std::cos(std::numbers::pi * std::min(inwards, 1.0))) / 2);
  }
  return window;
}

std::vector<float> hann_window(std::size_t size) { return tukey_window(size, 1); }
std::vector<float> flat_window(std::size_t size) { return tukey_window(size, kTukeyTaper); }

kiss_fft_cpx* as_kiss(std::vector<Complex>& bins) { return reinterpret_cast<kiss_fft_cpx*>(bins.data()); }

float power_of(Complex bin) { return bin.real() * bin.real() + bin.imag() * bin.imag(); }

float mean_of_samples(std::span<const float> signal) {
  const float* const samples = signal.data();
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < signal.size(); ++i) sum += samples[i];
  return static_cast<float>(sum / static_cast<double>(signal.size()));
}

}  // namespace

std::size_t quick_size(std::size_t size) {
  for (std::size_t half = size / 2; half > 1; --half) {
    std::size_t rest = half;
    for (const std::size_t prime : {2U, 3U, 5U}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return 2 * half;
  }
  return 2;
}

std::vector<Complex> spectrum_of(std::span<const float> signal) {
  std::vector<Complex> bins(signal.size() / 2 + 1);
  kiss_fftr(for_size<real_plan>(signal.size()).get(), signal.data(), as_kiss(bins));
  return bins;
}

std::vector<float> welch_density(std::span<const float> signal, std::size_t window) {
  const std::vector<float>& weights = for_size<hann_window>(window);
  kiss_fftr_state* const plan = for_size<real_plan>(window).get();
  const std::size_t count = signal.size() / (window / 2) - 1;
  std::vector<float> density(window / 2 + 1);
  std::vector<float> tapered(window);
  std::vector<Complex> bins(density.size());
  for (std::size_t w = 0; w < count; ++w) {
    const std::span<const float> part = signal.subspan(w * (window / 2), window);
    const float mean = mean_of_samples(part);
    for (std::size_t i = 0; i < window; ++i) tapered[i] = (part[i] - mean) * weights[i];
    kiss_fftr(plan, tapered.data(), as_kiss(bins));
    for (std::size_t k = 0; k < bins.size(); ++k) density[k] += power_of(bins[k]);
  }
  const float scale = 2 / (0.375F * static_cast<float>(window * count));  // Hann's mean square is 3/8
  for (float& bin : density) bin *= scale;
  density.front() /= 2;
  density.back() /= 2;
  return density;
}

void whiten(std::span<Complex> spectrum) {
  for (Complex& bin : spectrum) {
    const float size = std::sqrt(power_of(bin));
    bin = size > 0 ? bin / size : 0;
  }
}

std::vector<float> envelope_of(std::span<const Complex> band) {
  std::vector<Complex> padded(band.begin(), band.end());
  padded.resize(static_cast<std::size_t>(kiss_fftr_next_fast_size_real(static_cast<int>(band.size()))));
  std::vector<Complex> analytic(padded.size());
  kiss_fft(for_size<inverse_plan>(padded.size()).get(), as_kiss(padded), as_kiss(analytic));
  std::vector<float> envelope(analytic.size());
  std::ranges::transform(analytic, envelope.begin(), [](Complex value) { return std::sqrt(power_of(value)); });
  const float mean = mean_of_samples(envelope);
  for (float& value : envelope) value -= mean;
  return envelope;
}

std::vector<float> padded_power(std::span<const float> signal) {
  std::vector<float> padded(2 * signal.size());
  std::ranges::transform(signal, for_size<flat_window>(signal.size()), padded.begin(), std::multiplies());
  const std::vector<Complex> bins = spectrum_of(padded);
  std::vector<float> power(bins.size());
  std::ranges::transform(bins, power.begin(), power_of);
  return power;
}

Levels levels_of(std::span<const float> signal) {
  const float mean = mean_of_samples(signal);
  double squares = 0;
  double fourths = 0;
  double largest = 0;
#pragma omp simd reduction(+ : squares, fourths) reduction(max : largest)
  for (std::size_t i = 0; i < signal.size(); ++i) {  // NOLINT(modernize-loop-convert): OpenMP needs an index
    const double square = static_cast<double>(signal[i] - mean) * (signal[i] - mean);
    squares += square;
    fourths += square * square;
    largest = square > largest ? square : largest;
  }
  const auto count = static_cast<double>(signal.size());
  return {std::sqrt(squares / count), std::sqrt(largest), squares > 0 ? count * fourths / (squares * squares) : 3};
}

std::vector<float> over_floor(std::span<const float> power, std::size_t width) {
  const std::size_t hop = std::max<std::size_t>(width / 4, 1);
  width = std::min(width, power.size());
  std::vector<float> floors;
  std::vector<float> near;
  for (std::size_t centre = 0; centre < power.size() + hop; centre += hop) {
    const auto part = power.subspan(std::min(centre - std::min(centre, width / 2), power.size() - width), width);
    near.assign(part.begin(), part.end());
    const auto middle = near.begin() + std::ssize(near) / 2;
    std::ranges::nth_element(near, middle);
    floors.push_back(*middle / std::numbers::ln2_v<float>);  // a bin of noise is exponential
  }
  std::vector<float> ratios(power.size());
  for (std::size_t k = 0; k < power.size(); ++k) {
    const float along = static_cast<float>(k % hop) / static_cast<float>(hop);
    const float floor = floors[k / hop] + along * (floors[k / hop + 1] - floors[k / hop]);
    ratios[k] = floor > 0 ? power[k] / floor : 0;
  }
  return ratios;
}

}  // namespace andon
