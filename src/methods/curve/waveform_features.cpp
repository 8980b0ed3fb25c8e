#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "methods/curve/curve_features.hpp"
#include "methods/method.hpp"
#include "numeric/spectra.hpp"

namespace andon::methods::waveform_features {
namespace {

constexpr Param<int> kBands{"bands", 32, 1, 128, "Bands of equal width, up to half the sample rate."};
constexpr float kResolution = 0.06F;  // half a decibel
constexpr double kLeastPower = 1e-30;
constexpr std::size_t kOctaves = 5;

float log_amplitude(double power) { return static_cast<float>(std::log(power + kLeastPower) / 2); }

double mean_power(std::span<const float> bins, std::size_t first, std::size_t end) {
  const std::span<const float> band = bins.subspan(first, end - first);
  return std::accumulate(band.begin(), band.end(), 0.0) / static_cast<double>(band.size());
}

std::vector<Feature> for_channels(const CurveShape& shape, const std::vector<Feature>& of_one) {
  std::vector<Feature> features;
  for (std::size_t channel = 0; channel < shape.channels; ++channel) {
    for (const Feature& feature : of_one) features.emplace_back(feature).channel = channel;
  }
  return features;
}

std::vector<Feature> list_levels(const CurveShape& shape, const Params& /*params*/) {
  return for_channels(shape,
                      {{0, "RMS level", kResolution}, {0, "peak level", kResolution}, {0, "kurtosis", kResolution}});
}

void measure_levels(const Curves& curves, const Params& /*params*/, std::vector<float>& values) {
  for (std::size_t channel = 0; channel < curves.values.rows(); ++channel) {
    const auto [rms, peak, kurtosis] = levels_of(curves.values.row(channel));
    for (const double level : {rms, peak, kurtosis}) values.push_back(log_amplitude(level * level));
  }
}

/// The bin at zero is left out.
std::size_t first_bin(std::size_t band, std::size_t bands) { return 1 + band * (kSpectrumWindow / 2) / bands; }

std::vector<Feature> list_bands(const CurveShape& shape, const Params& params) {
  const auto edge = [&](std::size_t band) {
    return static_cast<float>(2 * (first_bin(band, params[kBands]) - 1)) / kSpectrumWindow;
  };
  std::vector<Feature> bands(params[kBands]);
  for (std::size_t b = 0; b < bands.size(); ++b) bands[b] = {0, "level", kResolution, 0, edge(b), edge(b + 1)};
  return for_channels(shape, bands);
}

void measure_bands(const Curves& curves, const Params& params, std::vector<float>& values) {
  const std::size_t bands = params[kBands];
  for (std::size_t channel = 0; channel < curves.values.rows(); ++channel) {
    const std::vector<float> density = welch_density(curves.values.row(channel), kSpectrumWindow);
    for (std::size_t b = 0; b < bands; ++b)
      values.push_back(log_amplitude(mean_power(density, first_bin(b, bands), first_bin(b + 1, bands))));
  }
}

/// The envelope of a quarter of the spectrum reaches to an eighth of its frequencies.
float octave_start(std::size_t octave) { return std::exp2(static_cast<float>(octave) - kOctaves) / 8; }

std::vector<Feature> list_envelope(const CurveShape& shape, const Params& /*params*/) {
  std::vector<Feature> octaves(kOctaves);
  for (std::size_t k = 0; k < kOctaves; ++k)
    octaves[k] = {0, "modulation", kResolution, 0, octave_start(k), octave_start(k + 1)};
  return for_channels(shape, octaves);
}

/// The band is the quarter of the whitened spectrum with the most impulsive envelope, as in a kurtogram (Antoni, 2007).
void measure_envelope(const Curves& curves, const Params& /*params*/, std::vector<float>& values) {
  for (std::size_t channel = 0; channel < curves.values.rows(); ++channel) {
    auto spectrum = spectrum_of(curves.values.row(channel).first(quick_size(curves.values.cols())));
    whiten(spectrum);
    const std::size_t width = spectrum.size() / 4;
    std::array<std::vector<float>, 4> envelopes;
    for (std::size_t b = 0; b < envelopes.size(); ++b)
      envelopes[b] = envelope_of(std::span(spectrum).subspan(1 + b * width, width - 1));
    const auto kurtosis = [](const std::vector<float>& envelope) { return levels_of(envelope).kurtosis; };
    const std::vector<float> power = padded_power(*std::ranges::max_element(envelopes, {}, kurtosis));
    const auto bin = [&](std::size_t octave) { return (power.size() - 1) >> (kOctaves - octave); };
    for (std::size_t k = 0; k < kOctaves; ++k) values.push_back(log_amplitude(mean_power(power, bin(k), bin(k + 1))));
  }
}

template <int kWidening>
Cost cost(Shape shape, const Params& /*params*/) {
  return {.per_row = 5e4 * shape.cols, .widening = kWidening};
}

}  // namespace

Method levels() {
  static const CurveFeatures features{list_levels, measure_levels};
  return {.name = "levels",
          .role = Role::features,
          .summary = "Each channel's RMS level, peak and kurtosis; impacts raise the last two first.",
          .cost = cost<3>,
          .curve_features = &features};
}

Method band_spectrum() {
  static const CurveFeatures features{list_bands, measure_bands};
  return {.name = "band_spectrum",
          .role = Role::features,
          .summary = "Each channel's level in bands of frequency, where wear shows before the whole level rises.",
          .params = {kBands},
          .cost = cost<kBands.preset>,
          .curve_features = &features};
}

Method envelope_spectrum() {
  static const CurveFeatures features{list_envelope, measure_envelope};
  return {.name = "envelope_spectrum",
          .role = Role::features,
          .summary = "How strongly the most impulsive band of each channel is modulated, by octave.",
          .cost = cost<kOctaves>,
          .curve_features = &features};
}

}  // namespace andon::methods::waveform_features
