// The first layer is linear, so each distinct plan and task passes it once, however many examples share them.
#include "agents/judge/utility_mlp.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/adam.hpp"
#include "numeric/random.hpp"
#include "numeric/strided_product.hpp"

namespace andon {
namespace {

constexpr int kSteps = 300;
constexpr double kRate = 0.01;
constexpr double kDecay = 0.1;  // decoupled, as in AdamW
constexpr double kWarmUpShare = 0.1;

}  // namespace

UtilityMlp::UtilityMlp(std::size_t inputs, std::size_t width, std::uint64_t seed)
    : inputs_(inputs), width_(width), weights_(size()) {
  Random random(seed);
  for (std::size_t i = 0; i + 1 < size(); ++i) {
    const auto fan_in = static_cast<double>(i < biases_at() + width ? 2 * inputs : width);
    weights_[i] = static_cast<float>((2 * random.uniform() - 1) / std::sqrt(fan_in));
  }
}

UtilityMlp::UtilityMlp(std::size_t inputs, std::size_t width, const Reader& in)
    : inputs_(inputs), width_(width), weights_(in.array<float>("weights", size())) {
  Reader::require(width > 0 && std::ranges::all_of(weights_, [](float weight) { return std::abs(weight) < 1e3; }),
                  "weights");
}

std::pair<Matrix, Matrix> UtilityMlp::hidden_parts(MatrixView plans, MatrixView tasks) const {
  const auto through = [&](MatrixView rows, std::size_t first, const float* biases) {
    Matrix sums(rows.rows, width_);
    kernels::strided_product({rows.data, rows.rows, rows.stride, 1}, {&weights_[first], inputs_, width_, width_},
                             biases, sums.values().data());
    return sums;
  };
  return {through(plans, 0, nullptr), through(tasks, inputs_ * width_, &weights_[biases_at()])};
}

float UtilityMlp::output(std::span<const float> of_plan, std::span<const float> of_task) const {
  const float* last = &weights_[biases_at() + width_];
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t h = 0; h < width_; ++h) {
    const float input = of_plan[h] + of_task[h];
    sum += last[h] * (input > 0 ? input : 0);
  }
  return sum + weights_.back();
}

double UtilityMlp::loss(MatrixView plans, MatrixView tasks, std::span<const Example> examples,
                        std::span<float> slopes) const {
  const auto [of_plans, of_tasks] = hidden_parts(plans, tasks);
  Matrix plan_slopes(plans.rows, width_);
  Matrix task_slopes(tasks.rows, width_);
  std::ranges::fill(slopes, 0);
  const float* last = &weights_[biases_at() + width_];
  float* last_slopes = &slopes[biases_at() + width_];
  float total = 0;
  for (const Example& example : examples) total += example.weight;
  double sum = 0;
  for (const Example& example : examples) {
    const float* of_plan = of_plans.row(example.plan).data();
    const float* of_task = of_tasks.row(example.task).data();
    float* to_plan = plan_slopes.row(example.plan).data();
    float* to_task = task_slopes.row(example.task).data();
    const float error = output(of_plans.row(example.plan), of_tasks.row(example.task)) - example.utility;
    const float slope = 2 * error * example.weight / total;
    sum += slope * error / 2;
    slopes.back() += slope;
#pragma omp simd
    for (std::size_t h = 0; h < width_; ++h) {
      const float input = of_plan[h] + of_task[h];
      const float passed = input > 0 ? slope : 0;
      last_slopes[h] += passed * input;
      to_plan[h] += passed * last[h];
      to_task[h] += passed * last[h];
    }
  }
  kernels::strided_product({plans.data, inputs_, 1, plans.stride}, plan_slopes, nullptr, slopes.data());
  kernels::strided_product({tasks.data, inputs_, 1, tasks.stride}, task_slopes, nullptr, &slopes[inputs_ * width_]);
  for (std::size_t i = 0; i < task_slopes.values().size(); ++i)
    slopes[biases_at() + i % width_] += task_slopes.values()[i];
  return sum;
}

void UtilityMlp::train(MatrixView plans, MatrixView tasks, std::span<const Example> examples, const Context& ctx) {
  weights_.back() = 0;
  for (const Example& example : examples) weights_.back() += example.utility / static_cast<float>(examples.size());
  Adam adam(size());
  std::vector<float> slopes(size());
  for (int step = 1; step <= kSteps; ++step) {
    ctx.throw_if_cancelled();
    const double done = step / (kSteps + 1.0);
    const double rate = kRate * std::min(done / kWarmUpShare, 1 - done);
    loss(plans, tasks, examples, slopes);
    for (float& weight : weights().first(size() - 1)) weight *= static_cast<float>(1 - rate * kDecay);
    adam.step(weights_, slopes, rate);
  }
}

std::vector<double> UtilityMlp::predict(MatrixView plans, MatrixView task) const {
  const auto [of_plans, of_tasks] = hidden_parts(plans, task);
  std::vector<double> utilities(plans.rows);
  for (std::size_t p = 0; p < plans.rows; ++p) utilities[p] = output(of_plans.row(p), of_tasks.row(0));
  return utilities;
}

}  // namespace andon
