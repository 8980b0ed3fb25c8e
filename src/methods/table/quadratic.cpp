#include "methods/table/quadratic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace andon::methods {
namespace {

constexpr std::size_t kMostEntries = std::size_t{1} << 26U;

class QuadraticScorer final : public Scorer {
 public:
  QuadraticScorer(LinearMap form, std::vector<double> centre)
      : form_(std::move(form)), centre_(std::move(centre)), rounded_centre_(centre_.begin(), centre_.end()) {
    for (std::size_t j = 0; j < centre_.size(); ++j) inverse_diagonal_.push_back(1 / form_.weights()(j, j));
  }

  void save(Writer& out) const override {
    form_.save(out.child("form"));
    out.array("centre", centre_);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 384, [&](std::size_t begin, std::size_t end) {
      form_.apply(rows.slice(begin, end), evidence.blame.row(begin).data());
      for (std::size_t i = begin; i < end; ++i) evidence.score[i] = finish(rows.row(i), evidence.blame.row(i));
    });
    return evidence;
  }

  /// Turns the form's gradient into blame, and returns the score.
  float finish(std::span<const float> row, std::span<float> gradient) const {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < row.size(); ++j) {
      sum += gradient[j] * (row[j] - rounded_centre_[j]);
      gradient[j] *= gradient[j] * inverse_diagonal_[j];
    }
    return std::sqrt(std::max(sum, 0.0F));
  }

  LinearMap form_;
  std::vector<double> centre_;
  std::vector<float> rounded_centre_;
  std::vector<float> inverse_diagonal_;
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
LinearMap cross_residuals(const Training& training, double ridge, double least_explained, const Context& ctx) {
  const MatrixView rows = training.rows;
  require_covariance_fits(rows.cols);
  const Scatter scatter = scatter_of(rows, ctx);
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

void require_covariance_fits(std::size_t cols) {
  if (cols * cols <= kMostEntries) return;
  throw Error(ErrorCode::fit_failed, fmt::format("The covariance of {} columns would take too much memory", cols),
              "Choose a detector that needs none, such as knn or iforest");
}

void require_covariances_fit(const Param<int>& param, const Params& params, std::size_t cols) {
  require_covariance_fits(cols);
  require_at_most(param, params[param], kMostEntries / (cols * cols), "so many columns");
}

Cost precision_cost(Shape shape, const Params& /*params*/) {
  const double square = shape.cols * shape.cols;
  return {.fit = Cost::kAlgebra * square * (shape.rows / 2 + shape.cols) + shape.rows * shape.cols,
          .per_row = Cost::kKernel * square + 3 * shape.cols};
}

}  // namespace andon::methods
