// The estimators' quick path, for a long table of numbers without gaps. It reads the caller's array in place, and does
// only what later scores need: it calibrates on one fold, and cross-fits the others if their scores are asked for.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/detector_model.hpp"

namespace andon {

/// Doubles that someone else owns. The strides count doubles.
struct ArrayView {
  const double* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t col_stride = 0;

  const double& operator()(std::size_t i, std::size_t j) const {
    return data[static_cast<std::ptrdiff_t>(i) * row_stride + static_cast<std::ptrdiff_t>(j) * col_stride];
  }
};

/// With fewer rows, one fold is too few to calibrate on.
inline constexpr std::size_t kLeastArrayRows = 5000;

class ArrayFit {
 public:
  /// Fits a valid plan for a table that may hold faults. Returns nothing where a whole run is needed: for few rows, a
  /// value that is not finite, a deep method, or a plan that fails.
  static std::optional<ArrayFit> of(ArrayView array, const std::vector<std::string>& names, const Plan& plan,
                                    double false_alarm_rate, const Context& caller);

  const std::shared_ptr<const DetectorModel>& model() const { return model_; }
  /// Each row's score on the model's scale, by a detector that was not fitted on it.
  std::vector<float> held_out_scores(const Context& ctx) const;

 private:
  ArrayFit() = default;
  /// Also sets aside the rows whose held-out scores stand out. The member is not yet calibrated.
  Member fit_member(const Plan& plan, const Context& ctx);

  std::shared_ptr<const DetectorModel> model_;
  Matrix encoded_;                   // every row
  std::vector<std::size_t> fitted_;  // without the last fold
  std::vector<std::size_t> held_;    // the last fold
  std::vector<float> held_scores_;   // before calibration
};

/// Gives what DetectorModel::score gives as scores. Returns nothing unless the model is of a table with just these
/// numbers, no lessons and no deep method, and every value is finite.
std::optional<std::vector<float>> score_array(const DetectorModel& model, ArrayView array, const Context& ctx);

}  // namespace andon
