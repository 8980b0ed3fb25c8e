// Fits a CurveDetector, and calibrates it on items that each fit did not see.
#pragma once

#include <array>

#include "engine/curve_detector.hpp"

namespace andon {

inline constexpr std::size_t kLeastCurveItems = 10;

struct FittedCurves {
  CurveDetector detector;
  std::vector<CurveDetector> without_fold;
  std::vector<std::size_t> folds;  // of the items
  std::vector<bool> is_kept;       // false for an item that was too unlike the others to learn from
  std::vector<bool> is_doubtful;   // as unlike the others in a history that is vouched for, whether kept or not
};

class CurveTrainer final : public PlanFitter {
 public:
  /// `items` are in time order, and outlive the trainer. Neighbours are alike, so `run` of them in a row share a fold.
  /// Unless the items are `vouched_for`, up to nearly half of them may be faults.
  CurveTrainer(std::span<const Curves> items, CurveShape shape, std::size_t run, bool vouched_for);

  void add(const Plan& plan, const Context& ctx) override;
  FittedCurves finish() &&;

 private:
  struct CrossFit {
    std::array<CurveMember, kFolds + 1> members;  // the last has seen every fold
    Matrix parts;                                 // of each item's held-out score, by channel
    std::vector<float> scores;                    // before any limits of the channels
  };

  CrossFit cross_fit(const CurveMember& blank, const Matrix& measured, const std::vector<bool>& is_kept,
                     const Context& ctx) const;
  /// `scores` are those of a cross-fit on the items that are kept so far.
  std::vector<bool> screen(const CurveMember& blank, const Matrix& measured, std::vector<float> scores,
                           const Context& ctx);

  std::span<const Curves> items_;
  bool vouched_for_;
  FittedCurves fitted_;
  std::vector<std::vector<float>> held_out_;  // calibrated, by member
};

}  // namespace andon
