// The training loop, on a network that is one weight.
#include "methods/deep/training.hpp"

#include <set>

#include "methods/fitting.hpp"

namespace andon::testing {
namespace {

using methods::training_set_of;

/// Its loss is the squared distance from the goal. Each input is its example's number.
class Level : public Networks {
 public:
  std::vector<float> first_weights(const Blueprint& /*blueprint*/) const override { return {0}; }
  Matrix outputs(const Blueprint& /*blueprint*/, std::span<const float> /*weights*/,
                 const Matrix& inputs) const override {
    return inputs;
  }
  double loss(const Blueprint& /*blueprint*/, std::span<const float> weights, const Matrix& inputs, const Matrix& goals,
              std::uint64_t /*noise*/, std::span<float> slopes) const override {
    (slopes.empty() ? validated : trained).insert(inputs.values().begin(), inputs.values().end());
    const float error = weights[0] - goals(0, 0);
    if (slopes.empty()) return error * error;
    slopes[0] = 2 * error;
    return ++steps > sound_steps ? NAN : error * error;
  }

  int sound_steps = INT_MAX;
  mutable int steps = 0;
  mutable std::set<float> trained;
  mutable std::set<float> validated;
};

constexpr Blueprint kOfSeries{.window = 8, .horizon = 5};

/// The weight that 1,000 examples lead to, of which the last 150 have `latest_goal`.
float trained(const Level& level, const Blueprint& blueprint, float latest_goal, const Params& params = {},
              const Context& ctx = {}) {
  const Matrix inputs = matrix_of(1000, 1, [](std::size_t i, auto) { return i; });
  const Matrix goals = matrix_of(1000, 1, [&](std::size_t i, auto) { return i < 850 ? 0.5F : latest_goal; });
  Writer out;
  train(blueprint, training_set_of(inputs, goals), params, ctx, &level).save(out);
  return Reader(out.serialise()).array<float>("weights", 1)[0];
}

TEST(Training, ConvergesWithinItsStepsAndValidatesASeriesOnItsLatestBlock) {
  const Level level;
  EXPECT_NEAR(trained(level, kOfSeries, 0.5, {{{"steps", 300}, {"rate", 0.01}}}), 0.5, 0.01);
  EXPECT_LE(level.steps, 300);
  EXPECT_EQ(*level.validated.begin(), 850);
  EXPECT_EQ(level.validated.size(), 150);
  EXPECT_EQ(level.trained.size(), 846) << "the goals of the next four reach into the block";
  EXPECT_EQ(*level.trained.rbegin(), 845);
}

TEST(Training, ValidatesATableOnASampleThatTheSeedFixes) {
  const std::array<Level, 3> levels;
  for (std::size_t i = 0; i < levels.size(); ++i) trained(levels.at(i), {.seed = i / 2}, 0.5);
  EXPECT_EQ(levels[0].validated, levels[1].validated);
  EXPECT_NE(levels[0].validated, levels[2].validated);
  EXPECT_LT(*levels[0].validated.begin(), 100);
  EXPECT_EQ(levels[0].trained.size(), 850);
  for (const float example : levels[0].validated) EXPECT_FALSE(levels[0].trained.contains(example));
}

TEST(Training, StopsEarlyWithTheWeightsThatValidatedBest) {
  const Level level;
  EXPECT_NEAR(trained(level, kOfSeries, 0.25, {{{"steps", 1200}, {"rate", 0.001}}}), 0.25, 0.05);
  EXPECT_LT(level.steps, 900);
}

TEST(Training, AsksForALowerRateWhenTheLossDiverges) {
  Level level;
  level.sound_steps = 7;
  try {
    trained(level, kOfSeries, 0.5);
    ADD_FAILURE();
  } catch (const RepairableError& error) {
    EXPECT_THAT(error.what(), HasSubstr("diverged by step 8"));
    EXPECT_DOUBLE_EQ(error.repair[methods::kRate], methods::kRate.preset / 10);
  }
}

TEST(Training, ReportsProgressAndCanBeCancelled) {
  const Level level;
  double reached = 0;
  const Context ctx{.on_progress = [&](auto, double fraction) { reached = fraction; },
                    .cancelled = [&] { return reached > 0.1; }};
  EXPECT_THAT(refusal([&] { trained(level, kOfSeries, 0.5, {}, ctx); }), HasSubstr("Stopped"));
  EXPECT_NEAR(level.steps, 40, 2);
}

}  // namespace
}  // namespace andon::testing
