// Spectra of sampled signals, on kissfft.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace andon {

/// The longest even length, up to `size`, that has no prime factor above 5 and so is quick to transform.
std::size_t quick_size(std::size_t size);

/// The bins from zero to half the sample rate. The length must be even.
std::vector<std::complex<float>> spectrum_of(std::span<const float> signal);

/// Welch's one-sided density at a sample rate of 1: Hann windows that overlap by half, each without its mean.
std::vector<float> welch_density(std::span<const float> signal, std::size_t window);

/// Gives every bin a size of 1. This cepstral whitening takes out steady tones, whose beats would else pass for a
/// bearing's impacts (Borghesani et al., 2013).
void whiten(std::span<std::complex<float>> spectrum);

/// The envelope of a band of a spectrum, without its mean. It spans the signal's time in about one sample for each bin.
std::vector<float> envelope_of(std::span<const std::complex<float>> band);

/// The power of a signal under a Tukey window that tapers a quarter of it, padded with zeros to twice its length.
std::vector<float> padded_power(std::span<const float> signal);

struct Levels {
  double rms = 0;       // about the mean
  double peak = 0;      // the farthest sample from the mean
  double kurtosis = 0;  // 3 for noise, and for a constant
};

Levels levels_of(std::span<const float> signal);

/// Divides each bin by the mean that noise would have there, going by the median of about `width` bins around it.
std::vector<float> over_floor(std::span<const float> power, std::size_t width);

}  // namespace andon
