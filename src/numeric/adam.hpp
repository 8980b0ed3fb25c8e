#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace andon {

/// Kingma and Ba, 2015.
class Adam {
 public:
  explicit Adam(std::size_t size) : means_(size), squares_(size) {}

  void step(std::span<float> weights, std::span<const float> slopes, double rate) {
    ++steps_;
    const auto gain = static_cast<float>(rate / (1 - std::pow(kMeanKept, steps_)));
    const auto unbias = static_cast<float>(1 / (1 - std::pow(kSquareKept, steps_)));
#pragma omp simd
    for (std::size_t i = 0; i < weights.size(); ++i) {
      means_[i] = kMeanKept * means_[i] + (1 - kMeanKept) * slopes[i] + kNoDenormals;
      squares_[i] = kSquareKept * squares_[i] + (1 - kSquareKept) * slopes[i] * slopes[i] + kNoDenormals;
      weights[i] -= gain * means_[i] / (std::sqrt(unbias * squares_[i]) + 1e-8F);
    }
  }

 private:
  static constexpr float kMeanKept = 0.9F;
  static constexpr float kSquareKept = 0.99F;
  static constexpr float kNoDenormals = 1e-25F;  // which are slow on some processors

  std::vector<float> means_;
  std::vector<float> squares_;
  int steps_ = 0;
};

}  // namespace andon
