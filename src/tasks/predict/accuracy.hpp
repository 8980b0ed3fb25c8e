// How well one target was predicted, always beside what guessing would give.
#pragma once

#include <optional>
#include <vector>

#include "tasks/predict/labelled_model.hpp"

namespace andon {

struct ClassAccuracy {
  std::size_t rows = 0;
  std::size_t named = 0;  // rows predicted as this class
  std::size_t hits = 0;
  std::optional<double> auroc;  // against all other classes
};

struct Accuracy {
  std::size_t rows = 0;  // with both an answer and a prediction

  // For classes. Means are over those that occur.
  /// The first index is the true class, and the second the predicted one. The last line is of classes that were not
  /// learnt.
  std::vector<std::vector<std::size_t>> confusion;
  std::vector<ClassAccuracy> classes;
  double accuracy = 0;
  double accuracy_of_commonest = 0;
  double balanced_accuracy = 0;  // the mean recall
  double macro_f1 = 0;
  std::optional<double> auroc;

  // For a number, in its unit.
  double rmse = 0;
  double mae = 0;
  double mae_of_mean = 0;
  double coverage = 0;  // of the ranges
  std::optional<double> r2;
};

Accuracy measure_accuracy(const Head& head, const Matrix& estimates, const Answers& answers);

}  // namespace andon
