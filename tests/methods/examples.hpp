#pragma once

#include "methods/fitting.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon::testing {

inline constexpr std::size_t kInputs = 4;

/// The answer follows columns 0 and 1, with a bend and some noise. The last of several classes is the rarest.
inline Training examples(std::size_t rows, std::size_t classes, std::uint64_t seed) {
  Random random(seed);
  Training data{.rows = noise(rows, kInputs, random), .classes = classes};
  for (std::size_t i = 0; i < rows; ++i) {
    const double value =
        0.8 * data.rows(i, 0) - 0.4 * data.rows(i, 1) + 0.15 * std::abs(data.rows(i, 1)) + 0.2 * normal(random);
    const double own = classes == 2 ? value > 0.6 : (value > 0) + (value > 0.9);
    data.answers.push_back(static_cast<float>(classes == 0 ? value : own));
  }
  return data;
}

inline Matrix predicted(const StagePtr& stage, MatrixView rows, const Context& ctx = {.threads = 1}) {
  return dynamic_cast<const Predictor&>(*stage).predict(rows, ctx);
}

/// With a number, two classes and three, as far as each predictor takes them.
template <class Check>
void for_each_predictor(Check check) {
  for (const Method& method : predictors()) {
    for (const std::size_t classes : {0, 2, 3}) {
      SCOPED_TRACE(std::string(method.name) + " with classes: " + std::to_string(classes));
      if (is_at_hand(method) && (classes > 0 || !method.classes_only)) check(method, classes);
    }
  }
}

}  // namespace andon::testing
