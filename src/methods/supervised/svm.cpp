// Support vector machines with a Gaussian kernel, on LIBSVM (Chang and Lin, 2011). It is handed the kernel's values,
// which its own sparse rows are slow to give, and which every class shares.
#include <libsvm/svm.h>

#include <mutex>

#include "methods/supervised/kernel_sum.hpp"
#include "methods/supervised/one_against_rest.hpp"

namespace andon::methods::svm {
namespace {

constexpr Param<double> kC{"c", 3, 0.001, 1000, "Weight of the errors against smoothness."};
constexpr Param<double> kGamma{"gamma", 0.5, 0.001, 1000,
                               "Narrowness of the kernel, over the columns' total variance."};
constexpr Param<double> kEpsilon{"epsilon", 0.1, 0, 1, "For a number: the error that is free, in its deviations."};
constexpr Param<int> kMaxRows{"max_rows", 1500, 100, 6000, "Rows fitted on; more are sampled, sparing rare classes."};

/// A line per row: its number from 1, then its kernel values.
std::vector<svm_node> precomputed(const Matrix& bells) {
  std::vector<svm_node> nodes;
  nodes.reserve(bells.rows() * (bells.cols() + 2));
  const int count = static_cast<int>(bells.rows());
  for (int i = 0; i < count; ++i) {
    nodes.push_back({0, i + 1.0});
    for (int j = 0; j < count; ++j) nodes.push_back({j + 1, bells(i, j)});
    nodes.push_back({-1, 0});
  }
  return nodes;
}

void solve(std::span<svm_node*> lines, std::span<double> goals, const svm_parameter& settings,
           std::span<float> coefficients) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { svm_set_print_string_function([](const char*) {}); });

  const svm_problem data{static_cast<int>(lines.size()), goals.data(), lines.data()};
  const auto release = [](svm_model* fitted) { svm_free_and_destroy_model(&fitted); };
  const std::unique_ptr<svm_model, decltype(release)> fitted(svm_train(&data, &settings));
  const double sign = settings.svm_type == C_SVC ? fitted->label[0] : 1;
  for (int v = 0; v < fitted->l; ++v) {
    coefficients[fitted->sv_indices[v] - 1] = static_cast<float>(sign * fitted->sv_coef[0][v]);
  }
  coefficients.back() = static_cast<float>(-sign * fitted->rho[0]);
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Training sample = sample_examples(training, params[kMaxRows], ctx);
  const std::size_t count = sample.rows.rows();
  const double gamma = params[kGamma] * usual_gamma(sample.rows);
  std::vector<svm_node> nodes = precomputed(bells_between(sample.rows, gamma));
  std::vector<svm_node*> lines(count);
  for (std::size_t i = 0; i < count; ++i) lines[i] = &nodes[i * (count + 2)];

  const Matrix goals = goals_of(sample, -1);
  Matrix coefficients(goals.cols(), count + 1);
  parallel_each(ctx, goals.cols(), [&](std::size_t k) {
    OneAgainstRest sides(goals, k);
    const bool classes = training.classes > 0;
    if (classes && sides.one_sided) {
      coefficients(k, count) = sides.constant();
      return;
    }
    const svm_parameter settings{.svm_type = classes ? C_SVC : EPSILON_SVR,
                                 .kernel_type = PRECOMPUTED,
                                 .cache_size = 64,
                                 .eps = 1e-3,
                                 .C = params[kC],
                                 .nr_weight = classes ? 2 : 0,
                                 .weight_label = sides.labels.data(),
                                 .weight = sides.weights.data(),
                                 .p = params[kEpsilon],
                                 .shrinking = 1};
    solve(lines, sides.signs, settings, coefficients.row(k));
  });
  return kernel_sum(sample.rows, coefficients, gamma);
}

Cost cost(Shape shape, const Params& params) {
  const double rows = std::min<double>(shape.rows, params[kMaxRows]);
  return {.fit = rows * (kernel_cost_per_row(rows, shape) + rows * (10 + 20 * shape.outputs)),
          .per_row = kernel_cost_per_row(rows / 2, shape)};
}

}  // namespace

Method svm() {
  return {.name = "svm",
          .aliases = {"svc", "svr"},
          .role = Role::predictor,
          .summary = "A smooth curved boundary or surface; strong with few rows.",
          .pairing = {.by_distance = true},
          .params = {kC, kGamma, kEpsilon, kMaxRows},
          .cost = cost,
          .fit = fit,
          .load = load_kernel_sum};
}

}  // namespace andon::methods::svm
