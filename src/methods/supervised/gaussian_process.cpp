// The mean of a Gaussian process (Rasmussen and Williams, 2006). Classes are fitted as 1 and -1 (their section 6.5).
#include <algorithm>
#include <array>
#include <cmath>

#include "methods/supervised/kernel_sum.hpp"
#include "numeric/linalg.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::gaussian_process {
namespace {

constexpr Param<double> kGamma{"gamma", 0, 0, 1000,
                               "Narrowness of the kernel, over the columns' total variance; 0 chooses it."};
constexpr Param<double> kNoise{"noise", 0, 0, 100, "Variance of the noise, over that of the signal; 0 chooses it."};
constexpr Param<int> kMaxRows{"max_rows", 800, 100, 4000, "Rows fitted on; more are sampled, sparing rare classes."};
constexpr std::size_t kTuningRows = 200;
constexpr double kLeastNoise = 1e-3;  // above the rounding of a kernel of floats

struct Solution {
  Matrix coefficients;
  double error = 0;  // squared, with each row left out in turn
};

Solution solve(const Training& training, double gamma, double noise) {
  const Matrix bells = bells_between(training.rows, gamma);
  const std::size_t count = bells.rows();
  Dense covariance(count, count);
  std::ranges::copy(bells.values(), covariance.values.begin());
  for (std::size_t i = 0; i < count; ++i) covariance(i, i) += std::max(noise, kLeastNoise);
  const Dense precision = inverse(covariance);

  const Matrix goals = goals_of(training, -1);
  Solution solution{Matrix(goals.cols(), count + 1)};
  for (std::size_t k = 0; k < goals.cols(); ++k) {
    const double mean = moments(column_of(goals, k)).mean;
    solution.coefficients(k, count) = static_cast<float>(mean);
    for (std::size_t i = 0; i < count; ++i) {
      double weight = 0;
      for (std::size_t j = 0; j < count; ++j) weight += precision(i, j) * (goals(j, k) - mean);
      solution.coefficients(k, i) = static_cast<float>(weight);
      solution.error += std::pow(weight / precision(i, i), 2);
    }
  }
  return solution;
}

std::vector<double> given_or(double given, std::vector<double> choices) {
  return given > 0 ? std::vector{given} : std::move(choices);
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Training sample = sample_examples(training, params[kMaxRows], ctx);
  const Training few = sample_examples(sample, kTuningRows, ctx);
  const double unit = usual_gamma(sample.rows);
  std::array<double, 3> best{INFINITY, unit, 1};
  for (const double gamma : given_or(params[kGamma], {0.03, 0.1, 0.3, 1, 3})) {
    for (const double noise : given_or(params[kNoise], {0.003, 0.03, 0.3})) {
      best = std::min(best, {solve(few, unit * gamma, noise).error, unit * gamma, noise});
    }
  }
  const auto [error, gamma, noise] = best;
  return kernel_sum(sample.rows, solve(sample, gamma, noise).coefficients, gamma);
}

Cost cost(Shape shape, const Params& params) {
  const double rows = std::min<double>(shape.rows, params[kMaxRows]);
  const auto solving = [&](double count) {
    return count * kernel_cost_per_row(count, shape) + 1.5 * Cost::kAlgebra * std::pow(count, 3);
  };
  return {.fit = solving(rows) + 15 * solving(std::min<double>(rows, kTuningRows)),
          .per_row = kernel_cost_per_row(rows, shape)};
}

}  // namespace

Method gaussian_process() {
  return {.name = "gaussian_process",
          .aliases = {"gaussianprocessregressor", "gaussianprocessclassifier"},
          .role = Role::predictor,
          .summary = "A smooth surface that chooses its own width and noise; for some hundreds of rows.",
          .pairing = {.by_distance = true},
          .params = {kGamma, kNoise, kMaxRows},
          .cost = cost,
          .fit = fit,
          .load = load_kernel_sum};
}

}  // namespace andon::methods::gaussian_process
