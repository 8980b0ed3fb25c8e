#pragma once

#include <span>
#include <vector>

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

}  // namespace andon
