// A bearing's temperature leaves its training range while all is well. Such a sensor is replaced by its change from a
// trailing baseline, plus a small part of that baseline, so that a slow ramp still shows in the end.
#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/drift.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kSpan{"span", 10, 1, 100000, "Rows over which the baseline follows the sensor."};
constexpr Param<double> kWidening{"widening", 10, 1, 1000, "How many times wider the band on a wandering level is."};
constexpr Param<int> kKeepCoupled{"keep_coupled", 0, 0, 1,
                                  "1 leaves alone the sensors whose wandering the others explain."};
constexpr float kBend = 10;  // deviations from which the level counts by its logarithm
// The changes are sized so that their sustained extremes are 0.4 of those of steady noise.
constexpr double kSustainedExtreme = 0.4 * 2.58 * 0.23;  // 99th percentile of unit noise under an EWMA of 0.1
constexpr double kSustainedWeight = 0.1;

class DriftFollower final : public Transform {
 public:
  DriftFollower(std::vector<float> gains, float rate, float level_gain)
      : gains_(std::move(gains)), rate_(rate), level_gain_(level_gain) {}

  std::size_t outputs() const override { return gains_.size(); }
  void save(Writer& out) const override { out.array("gains", gains_); }

 private:
  std::size_t state_size() const override { return gains_.size(); }

  Matrix apply(MatrixView rows, State& state, const Context& /*ctx*/) const override {
    Matrix result(rows);
    for (std::size_t j = 0; j < rows.cols; ++j) {
      if (gains_[j] == 0) continue;
      float& baseline = state.values[j];
      for (std::size_t i = 0; i < rows.rows; ++i) {
        if (state.seen + i == 0) baseline = rows(i, j);
        const float change = rows(i, j) - baseline;
        result(i, j) = gains_[j] * change + level_gain_ * kBend * std::asinh(baseline / kBend);
        baseline += rate_ * change;
      }
    }
    return result;
  }

  std::vector<float> gains_;  // 0 for a steady column, which passes unchanged
  float rate_;
  float level_gain_;
};

StagePtr follower(std::vector<float> gains, const Params& params) {
  return std::make_shared<DriftFollower>(std::move(gains), 1.0F / params[kSpan], 1 / params[kWidening]);
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::vector<bool> wandering =
      wandering_columns(training.rows, params[kKeepCoupled] == 1 ? Coupled::steady : Coupled::wandering);
  std::vector<float> gains(wandering.begin(), wandering.end());
  const Training changes = DriftFollower(gains, 1.0F / params[kSpan], 0)(training, ctx);
  for (std::size_t j = 0; j < gains.size(); ++j) {
    if (!wandering[j]) continue;
    std::vector<double> sustained = column_of(changes.rows, j);
    const double deviation = moments(sustained).deviation;
    double average = 0;
    for (double& change : sustained) change = std::abs(average += kSustainedWeight * (change - average));
    gains[j] = static_cast<float>(1 / std::max({quantile(sustained, 0.99) / kSustainedExtreme, 2 * deviation, 1e-3}));
  }
  return follower(std::move(gains), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return follower(in.array<float>("gains", inputs), params);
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

}  // namespace andon::methods
