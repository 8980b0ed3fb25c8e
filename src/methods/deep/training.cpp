#include "methods/deep/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/neural/module.hpp"
#include "numeric/adam.hpp"
#include "numeric/random.hpp"

namespace andon::methods {
namespace {

constexpr double kValidationShare = 0.15;
constexpr std::size_t kValidationBatches = 8;
constexpr std::size_t kChecks = 12;
constexpr int kPatience = 4;           // checks without a better loss
constexpr double kDivergence = 10;     // times the loss before training
constexpr double kWarmUpShare = 0.05;  // of the steps
constexpr double kTokensInBatch = 2048;
constexpr double kStepOverhead = 1.5e5;  // nanoseconds per layer, mostly libtorch's dispatch

enum Stream : std::uint64_t { kSplitting = 2001, kShuffling };

double batch_for(const Blueprint& blueprint, const Params& params) {
  if (params[kBatch] > 0) return params[kBatch];
  return blueprint.window == 1 ? 64 : std::clamp(kTokensInBatch / tokens_of(blueprint), 8.0, 32.0);
}

double steps_for(double examples, double batch, double passes, const Params& params) {
  return std::min<double>(params[kSteps], passes * std::ceil(examples / batch));
}

struct Split {
  std::vector<std::size_t> training;
  std::vector<std::size_t> validation;
};

Split split_of(const Blueprint& blueprint, std::vector<std::size_t> examples, std::size_t most_validated) {
  const auto held = static_cast<std::size_t>(std::ceil(kValidationShare * static_cast<double>(examples.size())));
  if (blueprint.window == 1) {
    std::vector<std::size_t> order = Random(blueprint.seed, kSplitting).sample(examples.size(), examples.size());
    for (std::size_t& index : order) index = examples[index];
    examples = std::move(order);
  }
  const std::size_t count = std::min(held, most_validated);
  const std::size_t first = examples.size() - (blueprint.window == 1 ? count : held);
  Split split;
  for (std::size_t i = 0; i < count; ++i)
    split.validation.push_back(examples[first + i * (examples.size() - first) / count]);
  // No goal of training lies in the validation block, if enough examples are left.
  examples.resize(std::max((first + 1) / 2, first - std::min<std::size_t>(first, blueprint.horizon - 1)));
  split.training = examples.empty() ? split.validation : std::move(examples);
  return split;
}

/// Every example once, in random order, and then again.
class Batches {
 public:
  Batches(std::span<const std::size_t> examples, std::uint64_t seed) : examples_(examples), random_(seed, kShuffling) {}

  std::vector<std::size_t> next(std::size_t size) {
    std::vector<std::size_t> batch(std::min(size, examples_.size()));
    for (std::size_t& example : batch) {
      if (waiting_.empty()) waiting_ = random_.sample(examples_.size(), examples_.size());
      example = examples_[waiting_.back()];
      waiting_.pop_back();
    }
    return batch;
  }

 private:
  std::span<const std::size_t> examples_;
  Random random_;
  std::vector<std::size_t> waiting_;
};

[[noreturn]] void diverged(double rate, std::size_t step) {
  const std::string cause = fmt::format("The loss diverged by step {} at rate = {:.3g}", step, rate);
  if (rate / 10 < kRate.least) throw Error(ErrorCode::fit_failed, cause, "");
  throw RepairableError(cause, kRate.name, rate / 10);
}

}  // namespace

TrainingSet training_set_of(MatrixView inputs, MatrixView goals) {
  TrainingSet training_set{inputs, goals, std::vector<std::size_t>(inputs.rows)};
  std::iota(training_set.examples.begin(), training_set.examples.end(), 0);
  return training_set;
}

Network train(const Blueprint& blueprint, const TrainingSet& training_set, const Params& params, const Context& ctx,
              const Networks* networks) {
  if (training_set.examples.empty()) throw Error(ErrorCode::fit_failed, "No example is whole", "Give more rows");
  if (networks == nullptr) networks = &neural_module().networks();
  const auto batch = static_cast<std::size_t>(batch_for(blueprint, params));
  const Split split = split_of(blueprint, training_set.examples, kValidationBatches * batch);
  const auto steps = static_cast<std::size_t>(steps_for(static_cast<double>(split.training.size()),
                                                        static_cast<double>(batch), training_set.most_passes, params));

  std::vector<float> weights = networks->first_weights(blueprint);
  const auto loss_on = [&](std::span<const std::size_t> examples, std::uint64_t noise, std::span<float> slopes) {
    return networks->loss(blueprint, weights, select_rows(training_set.inputs, examples),
                          select_rows(training_set.goals, examples), blueprint.seed + noise, slopes);
  };
  const auto validation_loss = [&] {
    double sum = 0;
    for (std::span rest(split.validation); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), 2 * batch);
      sum += static_cast<double>(count) * loss_on(rest.first(count), steps + rest.size(), {});
      rest = rest.subspan(count);
    }
    return sum / static_cast<double>(split.validation.size());
  };

  const double first_loss = validation_loss();
  double best_loss = HUGE_VAL;
  std::vector<float> best;
  std::vector<float> slopes(weights.size());
  Adam adam(weights.size());
  Batches batches(split.training, blueprint.seed);
  for (std::size_t step = 1, stale = 0; step <= steps && stale < kPatience; ++step) {
    const double done = static_cast<double>(step) / static_cast<double>(steps + 1);
    ctx.progress_of_one("Training", done);
    if (!std::isfinite(loss_on(batches.next(batch), step, slopes))) diverged(params[kRate], step);
    adam.step(weights, slopes, params[kRate] * std::min(done / kWarmUpShare, 1 - done));
    if ((steps - step) % std::max<std::size_t>(steps / kChecks, 10) != 0) continue;
    const double loss = validation_loss();
    if (!(loss <= kDivergence * (first_loss + 0.1))) diverged(params[kRate], step);
    stale = loss < best_loss ? 0 : stale + 1;
    if (stale == 0) std::tie(best_loss, best) = std::tie(loss, weights);
  }
  return {blueprint, std::move(best)};
}

Cost training_cost(const Blueprint& blueprint, double examples, const Params& params) {
  const double batch = batch_for(blueprint, params);
  const double each = nanoseconds_of(blueprint);
  const double overhead = kStepOverhead * static_cast<double>(blueprint.layers) * (blueprint.window == 1 ? 1 : 4);
  return {.fit = steps_for(examples, 32, kMostPasses, params) * (overhead + 3.5 * batch * each), .per_row = each};
}

}  // namespace andon::methods
