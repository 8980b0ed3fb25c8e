// A bearing's temperature leaves its training range while all is well. Such a sensor is replaced by its change from a
// trailing baseline, plus a small part of that baseline, so that a slow ramp still shows in the end. A jump from one
// row to the next, far beyond any healthy one, is no wandering and counts in full.
#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/drift.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::follow_drift {
namespace {

constexpr Param<int> kSpan{"span", 10, 1, 100000, "Rows over which the baseline follows the sensor."};
constexpr Param<double> kWidening{"widening", 10, 1, 1000, "How many times wider the band on a wandering level is."};
constexpr Param<int> kKeepCoupled{"keep_coupled", 0, 0, 1,
                                  "1 leaves alone the sensors whose wandering the others explain."};
constexpr float kBend = 10;  // deviations from which the level counts by its logarithm
// The changes are sized so that their sustained extremes are 0.4 of those of steady noise.
constexpr double kSustainedExtreme = 0.4 * 2.58 * 0.23;  // 99th percentile of unit noise under an EWMA of 0.1
constexpr double kSustainedWeight = 0.1;
constexpr float kJumpMargin = 1.5F;   // times the largest healthy jump
constexpr float kJumpDeviations = 5;  // what that limit is for normal noise

class DriftFollower final : public Transform {
 public:
  DriftFollower(std::vector<float> gains, std::vector<float> jump_limits, const Params& params, float level_gain)
      : gains_(std::move(gains)),
        jump_limits_(std::move(jump_limits)),
        rate_(1.0F / params[kSpan]),
        level_gain_(level_gain) {}

  std::size_t outputs() const override { return gains_.size(); }

  void save(Writer& out) const override {
    out.array("gains", gains_);
    out.array("jump_limits", jump_limits_);
  }

 private:
  std::size_t state_size() const override { return 2 * gains_.size(); }

  Matrix apply(MatrixView rows, State& state, const Context& /*ctx*/) const override {
    Matrix result(rows);
    for (std::size_t j = 0; j < rows.cols; ++j) {
      if (gains_[j] == 0) continue;
      float& baseline = state.values[2 * j];
      float& last = state.values[2 * j + 1];
      for (std::size_t i = 0; i < rows.rows; ++i) {
        if (state.seen + i == 0) baseline = last = rows(i, j);
        const float change = rows(i, j) - baseline;
        const float jump = (rows(i, j) - last) / jump_limits_[j];
        result(i, j) = gains_[j] * change + level_gain_ * kBend * std::asinh(baseline / kBend) +
                       kJumpDeviations * (jump - std::clamp(jump, -1.0F, 1.0F));
        baseline += rate_ * change;
        last = rows(i, j);
      }
    }
    return result;
  }

  std::vector<float> gains_;  // 0 for a steady column, which passes unchanged
  std::vector<float> jump_limits_;
  float rate_;
  float level_gain_;
};

std::vector<float> jump_limits(const Training& training) {
  std::vector<float> limits(training.rows.cols(), 0.01F);
  for (const MatrixView rows : training.stretches()) {
    for (std::size_t i = 1; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        limits[j] = std::max(limits[j], kJumpMargin * std::abs(rows(i, j) - rows(i - 1, j)));
      }
    }
  }
  return limits;
}

StagePtr follower(std::vector<float> gains, std::vector<float> limits, const Params& params) {
  return std::make_shared<DriftFollower>(std::move(gains), std::move(limits), params, 1 / params[kWidening]);
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::vector<bool> wandering =
      wandering_columns(training.rows, params[kKeepCoupled] == 1 ? Coupled::steady : Coupled::wandering);
  std::vector<float> gains(wandering.begin(), wandering.end());
  std::vector<float> limits = jump_limits(training);
  const Training changes = DriftFollower(gains, limits, params, 0)(training, ctx);
  for (std::size_t j = 0; j < gains.size(); ++j) {
    if (!wandering[j]) continue;
    std::vector<double> sustained = column_of(changes.rows, j);
    const double deviation = moments(sustained).deviation;
    double average = 0;
    for (double& change : sustained) change = std::abs(average += kSustainedWeight * (change - average));
    gains[j] = static_cast<float>(1 / std::max({quantile(sustained, 0.99) / kSustainedExtreme, 2 * deviation, 1e-3}));
  }
  return follower(std::move(gains), std::move(limits), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return follower(in.array<float>("gains", inputs), in.array<float>("jump_limits", inputs), params);
}

}  // namespace

Method follow_drift() {
  return {.name = "follow_drift",
          .role = Role::prepare,
          .summary = "Judges a wandering sensor by its changes, and by a much wider band on its level.",
          .series_only = true,
          .params = {kSpan, kWidening, kKeepCoupled},
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::follow_drift
