#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "engine/plan.hpp"
#include "methods/supervised/predictor.hpp"
#include "tasks/predict/probability_calibration.hpp"

namespace andon {

/// The fitted plans for one target, and how far each is trusted.
struct Blend {
  struct Part {
    Plan plan;
    std::vector<std::shared_ptr<const Transform>> transforms;  // preparation, then features; none keeps a state
    PredictorPtr predictor;
    ProbabilityCalibration odds;
    float weight = 1;  // of 1
  };

  std::vector<Part> parts;

  /// Gives each encoded row the chance of each class, or the standardised number.
  Matrix operator()(MatrixView rows, const Context& ctx) const;

  void save(Writer out) const;
  static Blend load(const Reader& in, Kind kind, std::size_t inputs, std::size_t classes);
};

/// Gives the log odds of the second of two classes.
inline float log_odds(std::span<const float> chances) { return std::log(chances[1]) - std::log(chances[0]); }

/// Compares one row's chances with its class, or its estimate with its number.
double squared_error(std::span<const float> estimate, float answer);

/// Gives the weights under which the plans' held-out estimates err least, by greedy selection (Caruana et al., 2004).
/// Every plan keeps some weight, since a few rows can favour one by chance.
std::vector<float> blend_weights(std::span<const Matrix> estimates, std::span<const float> answers);

}  // namespace andon
