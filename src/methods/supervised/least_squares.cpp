// Linear regression with each of its penalties, which are scaled as scikit-learn's are. Classes are fitted as 1 and -1.
#include <algorithm>
#include <functional>

#include "methods/supervised/linear_model.hpp"

namespace andon::methods::least_squares {
namespace {

constexpr Param<double> kRidge{"alpha", 1, 1e-6, 1e9, "Penalty on the squared weights, against the summed error."};
constexpr Param<double> kAlpha{"alpha", 0.01, 1e-6, 100, "Penalty against the mean error; raise it to drop columns."};
constexpr Param<double> kL1Ratio{"l1_ratio", 0.5, 0, 1, "The lasso's part of the penalty; the rest is ridge."};
constexpr double kJitter = 1e-8;  // keeps constant and copied columns solvable
constexpr int kEvidenceSteps = 100;

/// The centred second moments of the columns and the goals.
struct Problem {
  double rows;
  Dense columns;  // with each other
  Dense links;    // a row per goal
  Dense goals;
};

/// `solve` gives a row of weights per goal.
StagePtr fit_with(const Training& training, const std::function<Dense(const Problem&)>& solve) {
  require_narrow(training);
  const Matrix goals = goals_of(training, -1);
  const std::size_t width = training.rows.cols();
  Matrix both(goals.rows(), width + goals.cols());
  for (std::size_t i = 0; i < both.rows(); ++i) {
    std::ranges::copy(goals.row(i), std::ranges::copy(training.rows.row(i), both.row(i).begin()).out);
  }
  const Scatter scatter = scatter_of(both);
  const Dense moments = scatter.covariance();
  const std::vector<double> mean = scatter.mean();
  const Dense weights =
      solve({static_cast<double>(both.rows()), moments.block(0, 0, width, width),
             moments.block(width, 0, goals.cols(), width), moments.block(width, width, goals.cols(), goals.cols())});

  Dense coefficients(goals.cols(), width + 1);
  for (std::size_t k = 0; k < goals.cols(); ++k) {
    coefficients(k, width) = mean[width + k];
    for (std::size_t j = 0; j < width; ++j) coefficients(k, width) -= (coefficients(k, j) = weights(k, j)) * mean[j];
  }
  return linear_model(coefficients.floats());
}

StagePtr fit_ridge(const Training& training, double alpha) {
  return fit_with(training, [&](const Problem& problem) {
    Dense penalised = problem.columns;
    for (std::size_t j = 0; j < penalised.rows; ++j) {
      penalised(j, j) += alpha / problem.rows + kJitter * (1 + penalised(j, j));
    }
    return product(problem.links, inverse(penalised));
  });
}

StagePtr fit_elastic(const Training& training, double alpha, double l1_ratio, const Context& ctx) {
  return fit_with(training, [&](const Problem& problem) {
    Dense weights(problem.links.rows, problem.links.cols);
    for (std::size_t k = 0, width = weights.cols; k < weights.rows; ++k) {
      descend(problem.columns, std::span(problem.links.values).subspan(k * width, width), alpha * l1_ratio,
              alpha * (1 - l1_ratio), width, std::span(weights.values).subspan(k * width, width), ctx);
    }
    return weights;
  });
}

/// The penalty that makes the data most likely, by MacKay's (1992) updates along the columns' principal axes.
Dense by_evidence(const Problem& problem) {
  const Spectrum spectrum = eigen_decomposition(problem.columns);
  const Dense links = product(problem.links, spectrum.vectors);
  Dense weights(links.rows, links.cols);
  for (std::size_t k = 0; k < links.rows; ++k) {
    double penalty = 1 / problem.rows;
    for (int step = 0; step < kEvidenceSteps; ++step) {
      double freedom = 0;
      double size = 0;
      double error = problem.goals(k, k);
      for (std::size_t j = 0; j < links.cols; ++j) {
        const double variance = std::max(spectrum.values[j], 0.0);
        const double weight = weights(k, j) = links(k, j) / (variance + penalty);
        freedom += variance / (variance + penalty);
        size += weight * weight;
        error -= weight * (2 * links(k, j) - variance * weight);
      }
      const double noise = std::max(error, 0.0) / std::max(problem.rows - freedom, 1.0);
      penalty = std::clamp(freedom * noise / (size + kJitter), kJitter, 1 / kJitter);
    }
  }
  return product(weights, spectrum.vectors.transposed());
}

template <int kCubes>
Cost cost(Shape shape, const Params& /*params*/) {
  return {.fit = Cost::kAlgebra * shape.cols * shape.cols * (shape.rows + kCubes * shape.cols) +
                 10 * shape.rows * shape.cols,
          .per_row = shape.cols};
}

Method linear(std::string_view name, std::vector<std::string_view> aliases, std::string_view summary,
              std::vector<ParamSpec> params, decltype(Method::cost) estimate, decltype(Method::fit) fit) {
  return {.name = name,
          .aliases = std::move(aliases),
          .role = Role::predictor,
          .summary = summary,
          .pairing = {.linear = true},
          .params = std::move(params),
          .cost = estimate,
          .fit = fit,
          .load = load_linear_model};
}

}  // namespace

Method least_squares() {
  return linear("least_squares", {"linearregression", "linear"},
                "A weighted sum of the columns, without a penalty; needs far more rows than columns.", {}, cost<2>,
                [](const Training& training, const Params&, const Context&) { return fit_ridge(training, 0); });
}

Method ridge() {
  return linear("ridge", {"ridgeclassifier"},
                "A weighted sum of the columns that stays steady when they are correlated.", {kRidge}, cost<2>,
                [](const Training& training, const Params& params, const Context&) {
                  return fit_ridge(training, params[kRidge]);
                });
}

Method bayesian_ridge() {
  return linear(
      "bayesian_ridge", {"bayesianridge"}, "Ridge regression that chooses its own penalty from the data.", {}, cost<15>,
      [](const Training& training, const Params&, const Context&) { return fit_with(training, by_evidence); });
}

Method lasso() {
  return linear("lasso", {}, "A weighted sum of a few columns; it drops those that add little.", {kAlpha}, cost<4>,
                [](const Training& training, const Params& params, const Context& ctx) {
                  return fit_elastic(training, params[kAlpha], 1, ctx);
                });
}

Method elastic_net() {
  return linear("elastic_net", {"elasticnet"},
                "Between lasso and ridge: drops idle columns, and keeps correlated ones together.", {kAlpha, kL1Ratio},
                cost<4>, [](const Training& training, const Params& params, const Context& ctx) {
                  return fit_elastic(training, params[kAlpha], params[kL1Ratio], ctx);
                });
}

}  // namespace andon::methods::least_squares
