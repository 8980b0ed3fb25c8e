#include <algorithm>
#include <cmath>

#include "methods/curve/curve_features.hpp"
#include "methods/method.hpp"

namespace andon {

std::vector<float> part_means(std::span<const float> curve, std::size_t count) {
  const double length = static_cast<double>(curve.size()) / static_cast<double>(count);
  std::vector<float> means(count);
  for (std::size_t part = 0; part < count; ++part) {
    const double from = length * static_cast<double>(part);
    double sum = 0;
    for (auto i = static_cast<std::size_t>(from); i < curve.size() && static_cast<double>(i) < from + length; ++i)
      sum += curve[i] * (std::min(static_cast<double>(i + 1), from + length) - std::max(static_cast<double>(i), from));
    means[part] = static_cast<float>(sum / length);
  }
  return means;
}

namespace methods::cycle_features {
namespace {

constexpr Param<int> kSegments{"segments", 12, 1, 200, "Segments of a cycle; each of its phases has at least two."};

std::size_t segments_in_phase(std::size_t phases, const Params& params) {
  return std::max<std::size_t>(2, params[kSegments] / phases);
}

/// A phase that did not take place has the sample before it.
std::span<const float> in_phase(const Curves& curves, std::size_t channel, std::size_t phase) {
  const std::size_t first = curves.edges[phase];
  const std::size_t size = curves.edges[phase + 1] - first;
  return size > 0 ? curves.values.row(channel).subspan(first, size)
                  : curves.values.row(channel).subspan(first - std::min<std::size_t>(first, 1), 1);
}

/// Repeats the features for each phase and channel, and ends with the phases' durations.
std::vector<Feature> for_phases(const CurveShape& shape, const std::vector<Feature>& of_one) {
  std::vector<Feature> features;
  for (std::size_t phase = 0; phase < shape.phases; ++phase) {
    for (std::size_t channel = 0; channel < shape.channels; ++channel) {
      for (const Feature& own : of_one)
        features.push_back({channel, own.what, shape.resolutions[channel], phase, own.from, own.to});
    }
  }
  for (std::size_t phase = 0; phase < shape.phases; ++phase)
    features.push_back({shape.channels, "duration", shape.resolutions.back(), phase});
  return features;
}

std::vector<Feature> list_segments(const CurveShape& shape, const Params& params) {
  std::vector<Feature> segments(segments_in_phase(shape.phases, params));
  const auto edge = [&](std::size_t k) { return static_cast<float>(k) / static_cast<float>(segments.size()); };
  for (std::size_t k = 0; k < segments.size(); ++k) segments[k] = {.what = "mean", .from = edge(k), .to = edge(k + 1)};
  return for_phases(shape, segments);
}

void measure_segments(const Curves& curves, const Params& params, std::vector<float>& values) {
  const std::size_t phases = curves.durations.size();
  for (std::size_t phase = 0; phase < phases; ++phase) {
    for (std::size_t channel = 0; channel < curves.values.rows(); ++channel) {
      std::ranges::copy(part_means(in_phase(curves, channel, phase), segments_in_phase(phases, params)),
                        std::back_inserter(values));
    }
  }
  std::ranges::copy(curves.durations, std::back_inserter(values));
}

std::vector<Feature> list_extremes(const CurveShape& shape, const Params& /*params*/) {
  return for_phases(shape,
                    {{.what = "highest reading"}, {.what = "lowest reading"}, {.what = "mean"}, {.what = "rise"}});
}

void measure_extremes(const Curves& curves, const Params& /*params*/, std::vector<float>& values) {
  for (std::size_t phase = 0; phase < curves.durations.size(); ++phase) {
    for (std::size_t channel = 0; channel < curves.values.rows(); ++channel) {
      const std::span<const float> curve = in_phase(curves, channel, phase);
      const auto [lowest, highest] = std::ranges::minmax(curve);
      values.insert(values.end(), {highest, lowest, part_means(curve, 1)[0], curve.back() - curve.front()});
    }
  }
  std::ranges::copy(curves.durations, std::back_inserter(values));
}

Cost segments_cost(Shape shape, const Params& params) {
  return {.per_row = 500 * shape.cols, .widening = static_cast<double>(params[kSegments])};
}

Cost extremes_cost(Shape shape, const Params& /*params*/) { return {.per_row = 500 * shape.cols, .widening = 8}; }

}  // namespace

Method segment_means() {
  static const CurveFeatures features{list_segments, measure_segments, "mahalanobis"};
  return {.name = "segment_means",
          .role = Role::features,
          .summary = "The shape of a cycle: each sensor's mean in each segment, and the duration of each phase.",
          .params = {kSegments},
          .cost = segments_cost,
          .curve_features = &features,
          .curve_kind = Kind::cycle};
}

Method phase_extremes() {
  static const CurveFeatures features{list_extremes, measure_extremes};
  return {.name = "phase_extremes",
          .role = Role::features,
          .summary = "Each sensor's highest, lowest and mean reading and its rise in each phase, and the durations.",
          .cost = extremes_cost,
          .curve_features = &features,
          .curve_kind = Kind::cycle};
}

}  // namespace methods::cycle_features
}  // namespace andon
