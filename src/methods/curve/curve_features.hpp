// Features that turn the curves of one item, a frame of vibration or a machine's cycle, into a row for any detector.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "methods/params.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// The samples in a window of a band spectrum, and so the least in a frame of vibration.
inline constexpr std::size_t kSpectrumWindow = 512;

struct Curves {
  Matrix values;  // a row for each channel, without gaps
  /// Of a cycle: the sample at which each phase starts, and then the end. A phase may be empty.
  std::vector<std::size_t> edges;
  std::vector<float> durations;  // of the phases
};

/// What the items of a model have in common.
struct CurveShape {
  std::size_t channels = 0;
  std::size_t phases = 0;
  /// Of cycles: the least change that counts in each channel, and then in a duration.
  std::vector<float> resolutions;
};

struct Feature {
  std::size_t channel = 0;  // one past the last for a duration
  std::string_view what;    // such as "kurtosis"
  float resolution = 0;     // it is added to the healthy spread, so that a change too small to matter does not alarm
  std::size_t phase = 0;
  /// The part of the phase, or of the frequencies up to half the sample rate.
  float from = 0;
  float to = 1;
};

/// These learn nothing. The features of a waveform are natural logarithms of amplitudes.
struct CurveFeatures {
  std::vector<Feature> (*list)(const CurveShape& shape, const Params& params) = nullptr;
  /// Appends the values of those features.
  void (*measure)(const Curves& curves, const Params& params, std::vector<float>& values) = nullptr;
  std::string_view partner = "control_limits";  // the detector that suits them best
};

/// The means of `count` equal parts of a curve. A sample on an edge counts in both parts, by its share.
std::vector<float> part_means(std::span<const float> curve, std::size_t count);

}  // namespace andon
