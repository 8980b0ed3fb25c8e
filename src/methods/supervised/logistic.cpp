// Linear classifiers on LIBLINEAR's primal solvers (Fan et al., 2008). Its L1 solvers draw on the process's one rand()
// and lack the elastic net, so that penalty takes proximal Newton steps instead.
#include <linear.h>

#include <cmath>
#include <mutex>

#include "methods/supervised/linear_model.hpp"
#include "methods/supervised/one_against_rest.hpp"

namespace andon::methods::logistic {
namespace {

constexpr Param<double> kC{"c", 1, 1e-6, 1e6, "Weight of the errors against the penalty; lower it for many columns."};
constexpr Param<double> kL1Ratio{"l1_ratio", 0, 0, 1, "The lasso's part of the penalty; the rest is ridge."};
constexpr double kBias = 10;  // LIBLINEAR penalises the intercept as a column's weight, so that column is large
constexpr std::size_t kMostCells = std::size_t{1} << 22U;
constexpr int kNewtonSteps = 25;

std::vector<double> by_liblinear(const Matrix& rows, OneAgainstRest& sides, int solver, double c) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { set_print_string_function([](const char*) {}); });

  const int width = static_cast<int>(rows.cols());
  std::vector<feature_node> nodes;
  nodes.reserve(rows.rows() * (rows.cols() + 2));
  std::vector<feature_node*> starts;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    starts.push_back(nodes.data() + nodes.size());
    for (int j = 0; j < width; ++j) nodes.push_back({j + 1, rows(i, j)});
    nodes.insert(nodes.end(), {{width + 1, kBias}, {-1, 0}});
  }
  const problem data{static_cast<int>(rows.rows()), width + 1, sides.signs.data(), starts.data(), kBias};
  const parameter settings{.solver_type = solver,
                           .eps = 1e-4,
                           .C = c,
                           .nr_weight = 2,
                           .weight_label = sides.labels.data(),
                           .weight = sides.weights.data()};
  const auto release = [](model* fitted) { free_and_destroy_model(&fitted); };
  const std::unique_ptr<model, decltype(release)> fitted(train(&data, &settings));
  const int own = fitted->label[0] == 1 ? 0 : 1;
  std::vector<double> weights(rows.cols() + 1, get_decfun_bias(fitted.get(), own));
  for (int j = 0; j < width; ++j) weights[j] = get_decfun_coef(fitted.get(), j + 1, own);
  return weights;
}

std::vector<double> by_newton(const Matrix& rows, const OneAgainstRest& sides, const Params& params,
                              const Context& ctx) {
  constexpr double kLeastCurvature = 1e-3;  // damps the steps once the classes are apart
  const std::size_t width = rows.cols();
  const double penalty = 1 / (params[kC] * static_cast<double>(rows.rows()));
  std::vector<double> weights(width + 1);
  Matrix weighted(rows.rows(), width + 2);  // the columns, a constant and the working response
  for (int step = 0; step < kNewtonSteps; ++step) {
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      double margin = weights[width];
      for (std::size_t j = 0; j < width; ++j) margin += weights[j] * rows(i, j);
      const double chance = 1 / (1 + std::exp(-margin));
      const double curvature = std::max(chance * (1 - chance), kLeastCurvature);
      const bool own = sides.signs[i] > 0;
      const double root = std::sqrt(curvature * sides.weights[own ? 0 : 1]);
      for (std::size_t j = 0; j < width; ++j) weighted(i, j) = static_cast<float>(root * rows(i, j));
      weighted(i, width) = static_cast<float>(root);
      weighted(i, width + 1) = static_cast<float>(root * (margin + ((own ? 1 : 0) - chance) / curvature));
    }
    const Scatter scatter = scatter_of(weighted);
    const std::vector<double> mean = scatter.mean();
    Dense moments = scatter.covariance();
    for (std::size_t j = 0; j < moments.rows; ++j) {
      for (std::size_t m = 0; m < moments.cols; ++m) moments(j, m) += mean[j] * mean[m];
    }
    const std::vector<double> before = weights;
    descend(moments.block(0, 0, width + 1, width + 1), moments.block(width + 1, 0, 1, width + 1).values,
            penalty * params[kL1Ratio], penalty * (1 - params[kL1Ratio]), width, weights, ctx);
    if (std::ranges::equal(weights, before, [](double a, double b) { return std::abs(a - b) < 1e-4; })) break;
  }
  return weights;
}

double most_rows(double cols) { return std::max(kMostCells / cols, 1024.0); }

template <int kSolver>
StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  if (params[kL1Ratio] > 0) require_narrow(training);
  const std::size_t width = training.rows.cols();
  const Training sample = sample_examples(training, static_cast<std::size_t>(most_rows(width)), ctx);
  const Matrix goals = goals_of(sample, -1);
  Matrix coefficients(goals.cols(), width + 1);
  parallel_each(ctx, goals.cols(), [&](std::size_t k) {
    OneAgainstRest sides(goals, k);
    coefficients(k, width) = sides.constant();
    if (sides.one_sided) return;
    const std::vector<double> weights = params[kL1Ratio] > 0 ? by_newton(sample.rows, sides, params, ctx)
                                                             : by_liblinear(sample.rows, sides, kSolver, params[kC]);
    for (std::size_t j = 0; j <= width; ++j) coefficients(k, j) = static_cast<float>(weights[j]);
  });
  return linear_model(std::move(coefficients));
}

Cost cost(Shape shape, const Params& params) {
  const double per_cell = params[kL1Ratio] > 0 ? 10 * (5 + Cost::kAlgebra * shape.cols) : 200;
  return {.fit = per_cell * std::min(shape.rows, most_rows(shape.cols)) * (shape.cols + 4) * shape.outputs,
          .per_row = shape.cols * shape.outputs};
}

}  // namespace

Method logistic() {
  return {.name = "logistic",
          .aliases = {"logisticregression", "logistic_regression"},
          .role = Role::predictor,
          .summary = "Log odds as a weighted sum of the columns, with a ridge, lasso or elastic net penalty.",
          .classes_only = true,
          .pairing = {.linear = true},
          .params = {kC, kL1Ratio},
          .cost = cost,
          .fit = fit<L2R_LR>,
          .load = load_linear_model};
}

Method linear_svm() {
  return {.name = "linear_svm",
          .aliases = {"linearsvc"},
          .role = Role::predictor,
          .summary = "The flat boundary with the widest margin between the classes.",
          .classes_only = true,
          .pairing = {.linear = true},
          .params = {kC},
          .cost = cost,
          .fit = fit<L2R_L2LOSS_SVC>,
          .load = load_linear_model};
}

}  // namespace andon::methods::logistic
