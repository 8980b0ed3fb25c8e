#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/archive.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {

/// Puts the score of an ensemble's member in deviations from its healthy mean.
class StandardScore {
 public:
  explicit StandardScore(std::span<const float> healthy)
      : moments_(moments(std::vector<double>(healthy.begin(), healthy.end()))) {
    if (!(moments_.deviation > kLeastDeviation)) moments_.deviation = 1;
  }
  explicit StandardScore(const Reader& in) : moments_{in.number("mean"), in.number("deviation")} {
    Reader::require(moments_.deviation > kLeastDeviation, "deviation");
  }

  void save(Writer out) const {
    out.number("mean", moments_.mean);
    out.number("deviation", moments_.deviation);
  }

  double operator()(float score) const { return (score - moments_.mean) / moments_.deviation; }

 private:
  static constexpr double kLeastDeviation = 1e-5;  // less is rounding
  Moments moments_;
};

/// Keeps the order of standard scores, and makes them positive. It is close to `z` where that is large.
inline float positive_score(double z) { return static_cast<float>(std::exp(std::asinh(z / 2))); }

}  // namespace andon::methods
