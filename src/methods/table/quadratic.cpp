#include "methods/table/quadratic.hpp"

#include <algorithm>
#include <cmath>

namespace andon::methods {
namespace {

class QuadraticScorer final : public Scorer {
 public:
  QuadraticScorer(LinearMap form, std::vector<double> centre) : form_(std::move(form)), centre_(std::move(centre)) {}

  void save(Writer& out) const override {
    form_.save(out.child("form"));
    out.array("centre", centre_);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, 0);
    evidence.blame = form_.apply(rows, ctx);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      double sum = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        float& gradient = evidence.blame(i, j);
        sum += gradient * (rows(i, j) - centre_[j]);
        gradient *= gradient / form_.weights()(j, j);
      }
      evidence.score[i] = static_cast<float>(std::sqrt(std::max(sum, 0.0)));
    }
    return evidence;
  }

  LinearMap form_;
  std::vector<double> centre_;
};

}  // namespace

StagePtr quadratic_scorer(const Dense& form, std::span<const double> centre) {
  return std::make_shared<QuadraticScorer>(LinearMap(form, centre), std::vector(centre.begin(), centre.end()));
}

StagePtr load_quadratic(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<QuadraticScorer>(LinearMap::load(in.child("form"), inputs, inputs),
                                           in.array<double>("centre", inputs));
}

Dense regularised(Dense covariance, double ridge) {
  for (std::size_t j = 0; j < covariance.rows; ++j) covariance(j, j) += covariance(j, j) > 1e-12 ? ridge : 1;
  return covariance;
}

// One inverse gives every regression: column j's residual is row j of the precision over its diagonal entry.
LinearMap cross_residuals(const Training& training, double ridge, double least_explained) {
  const MatrixView rows = training.rows;
  const Scatter scatter = scatter_of(rows);
  ridge += 0.3 * static_cast<double>(rows.cols) / static_cast<double>(training.history_rows());
  const Dense covariance = regularised(scatter.covariance(), ridge);
  Dense weights = inverse(covariance);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    const double factor = 1 / std::sqrt(weights(j, j));
    const bool explained = least_explained == 0 || 1 - factor * factor / covariance(j, j) >= least_explained;
    for (std::size_t k = 0; k < rows.cols; ++k) weights(j, k) *= explained ? factor : 0;
    if (!explained) weights(j, j) = 1;
  }
  return {weights, scatter.mean()};
}

Cost precision_cost(Shape shape, const Params& /*params*/) {
  const double square = shape.cols * shape.cols;
  return {.fit = Cost::kAlgebra * square * (shape.rows / 2 + shape.cols) + shape.rows * shape.cols,
          .per_row = Cost::kKernel * square + 3 * shape.cols};
}

}  // namespace andon::methods
