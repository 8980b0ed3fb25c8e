#pragma once

#include <algorithm>
#include <array>

#include "methods/catalogue.hpp"
#include "methods/neural/module.hpp"
#include "numeric/samples.hpp"

namespace andon::testing {

inline constexpr std::size_t kSensors = 6;

/// Sensors 0 to 2 follow one load, 3 is noise, 4 is smooth and 5 wanders. Where the method accepts them there are gaps,
/// and a category in place of 3. For a smoother nothing is negative.
inline Training plant(const Method& method, std::size_t rows, std::uint64_t seed) {
  Random random(seed);
  Training data{.rows = Matrix(rows, kSensors), .starts = {0, rows / 3}};
  const bool categories = (method.needs & kNumeric) == 0;
  if (categories) data.levels = {0, 0, 0, 3, 0, 0};
  double load = 0;
  double smooth = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    load = 0.6 * load + 0.8 * normal(random);
    smooth = 0.8 * smooth + 0.6 * normal(random);
    const std::array<double, kSensors> values{load + 0.1 * normal(random),
                                              0.3 - load + 0.2 * normal(random),
                                              0.7 * load + 0.7 * normal(random),
                                              categories ? random.below(6) % 4 : normal(random),
                                              smooth,
                                              std::sin(6.0 * i / rows) + 0.3 * normal(random)};
    for (std::size_t j = 0; j < kSensors; ++j) {
      const bool gap = (method.needs & kComplete) == 0 && random.below(12) == 0;
      data.rows(i, j) =
          gap ? NAN : static_cast<float>(method.role == Role::smoothing ? std::abs(values[j]) : values[j]);
    }
  }
  return data;
}

/// A transform's output, or a detector's score followed by its blame.
inline Matrix run(const Stage& stage, MatrixView rows, State& state, const Context& ctx = {.threads = 1}) {
  if (const auto* transform = dynamic_cast<const Transform*>(&stage)) return (*transform)(rows, state, ctx);
  const Evidence evidence = dynamic_cast<const Scorer&>(stage)(rows, state, ctx);
  return matrix_of(evidence.score.size(), 1 + evidence.blame.cols(),
                   [&](std::size_t i, std::size_t j) { return j == 0 ? evidence.score[i] : evidence.blame(i, j - 1); });
}

inline Matrix run(const StagePtr& stage, MatrixView rows, const Context& ctx = {.threads = 1}) {
  State state = stage->start();
  return run(*stage, rows, state, ctx);
}

/// A network for series is barely trained, unless `params` says otherwise.
inline StagePtr fitted(const Method& method, const Training& training, Params params = {}, int threads = 1) {
  if (method.deep && method.series_only) params.values.emplace("steps", 10);
  return method.fit(training, params, {.threads = threads});
}

/// Within `tolerance` of the larger of `floor` and the expected value. A gap matches a gap.
inline ::testing::AssertionResult agree(MatrixView actual, MatrixView expected, double tolerance = 0,
                                        double floor = 0) {
  if (actual.rows != expected.rows || actual.cols != expected.cols) {
    return ::testing::AssertionFailure() << "the shape is " << actual.rows << " by " << actual.cols;
  }
  for (std::size_t i = 0; i < actual.rows; ++i) {
    for (std::size_t j = 0; j < actual.cols; ++j) {
      const double found = actual(i, j);
      const double wanted = expected(i, j);
      if (std::isnan(found) && std::isnan(wanted)) continue;
      if (std::abs(found - wanted) <= tolerance * std::max(floor, std::abs(wanted))) continue;
      return ::testing::AssertionFailure() << found << " instead of " << wanted << " at " << i << ", " << j;
    }
  }
  return ::testing::AssertionSuccess();
}

inline bool is_at_hand(const Method& method) { return !method.deep || has_neural_module(); }

template <class Check>
void for_each_method(Check check) {
  for (const Method& method : catalogue()) {
    SCOPED_TRACE(std::string(method.name));
    if (is_at_hand(method)) check(method);
  }
}

}  // namespace andon::testing
