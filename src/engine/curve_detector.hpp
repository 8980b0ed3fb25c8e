// The detector that waveforms and cycles share. Each plan measures features of an item's curves, and scores that row.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/calibration.hpp"
#include "engine/plan.hpp"
#include "methods/curve/curve_features.hpp"

namespace andon {

struct CurveMember {
  Plan plan;
  std::vector<Feature> features;
  std::vector<float> centres;
  std::vector<float> spreads;
  std::shared_ptr<const Scorer> scorer;
  /// For each channel and then the durations: how high its part of a healthy score goes. So a sensor that often
  /// glitches does not hide the others. It is empty if the history was too short to tell.
  std::vector<float> channel_limits;
  Calibration calibration;

  Matrix scaled(MatrixView measured) const;
  /// Splits the score of a row of the evidence among the channels.
  std::vector<float> channel_parts(const Evidence& evidence, std::size_t row) const;
  /// Gives the score before calibration.
  float combined(std::span<const float> parts) const;
};

/// One feature of one item.
struct FeatureValue {
  Feature feature;
  float value = 0;
  float usual = 0;
  float spread = 1;

  float deviations() const { return (value - usual) / spread; }
};

struct CurveScore {
  float score = 0;
  FeatureValue cause;
};

struct CurveDetector {
  CurveShape shape;
  /// The highest of their scores counts, since each sees faults that the others cannot.
  std::vector<CurveMember> members;
  Calibration calibration;
  double independent_items = 1;

  /// Gives the features of one member after another.
  std::vector<float> measure(const Curves& curves) const;
  CurveScore score(std::span<const float> measured, const Context& ctx) const;
  /// `place` is among the values of `measure`.
  FeatureValue feature_at(std::size_t place, float value) const;

  void save(Writer out) const;
  static CurveDetector load(const Reader& in, Kind kind);
};

}  // namespace andon
