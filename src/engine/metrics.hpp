// Point-wise metrics. Nothing is point-adjusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/scores.hpp"

namespace andon {

struct CurvePoint {
  double false_alarm_rate = 0;
  double recall = 0;
  double precision = 0;
};

/// A figure is absent when the labels lack the class that it needs.
struct Metrics {
  std::size_t healthy = 0;
  std::size_t faulty = 0;
  std::optional<double> auroc;
  std::optional<double> auprc;  // average precision
  std::optional<double> false_alarm_rate;
  std::optional<double> recall;
  std::optional<double> precision;
  std::optional<double> f1;
  std::optional<double> f1_max;  // over all thresholds
  std::optional<double> f1_always_alarm;
  std::vector<CurvePoint> curve;  // as the threshold falls; thinned to some hundreds of points
};

inline double ratio(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// Unlabelled and unjudged rows are left out.
Metrics measure(const Scores& scores, std::span<const std::int8_t> labels);

}  // namespace andon
