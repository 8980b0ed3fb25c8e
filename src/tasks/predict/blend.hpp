#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "engine/plan.hpp"
#include "methods/supervised/predictor.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// Turns a predictor's margins into chances: a softmax with one slope and an offset per class. For two classes that is
/// Platt's (1999) scaling. With no classes it passes a number through.
class ProbabilityCalibration {
 public:
  ProbabilityCalibration() = default;
  /// Fits to held-out margins. These may be of a sample that favours rare classes, so `shares` gives the true shares.
  ProbabilityCalibration(MatrixView margins, std::span<const float> answers, std::span<const double> shares);
  ProbabilityCalibration(const Reader& in, std::size_t classes);
  void save(Writer out) const;

  /// Gives a column for each class, or one for the number.
  Matrix operator()(Matrix margins) const;

 private:
  void chances(std::span<const float> margins, std::span<double> out) const;
  double loss(MatrixView margins, std::span<const float> answers) const;
  bool improve(MatrixView margins, std::span<const float> answers);

  double slope_ = 1;
  std::vector<double> offsets_;
};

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
