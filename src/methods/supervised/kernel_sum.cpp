#include "methods/supervised/kernel_sum.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/gaussian_sum.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

GaussianSum bells_at(MatrixView points, double gamma) { return {points, std::vector<float>(points.rows, 1), gamma}; }

class KernelSum final : public Predictor {
 public:
  KernelSum(Matrix points, Matrix coefficients, double gamma)
      : points_(std::move(points)),
        coefficients_(std::move(coefficients)),
        gamma_(gamma),
        bells_(bells_at(points_, gamma)) {}

  std::size_t outputs() const override { return coefficients_.rows(); }

  Matrix predict(MatrixView rows, const Context& ctx) const override {
    Matrix result(rows.rows, outputs());
    parallel_blocks(ctx, rows.rows, 48, [&](std::size_t begin, std::size_t end) {
      const Matrix heights = bells_.terms(rows.slice(begin, end));
      for (std::size_t i = begin; i < end; ++i) {
        for (std::size_t k = 0; k < outputs(); ++k) {
          double sum = coefficients_.row(k).back();
          for (std::size_t p = 0; p < heights.cols(); ++p) sum += double{heights(i - begin, p)} * coefficients_(k, p);
          result(i, k) = static_cast<float>(sum);
        }
      }
    });
    return result;
  }

  void save(Writer& out) const override {
    points_.save(out, "points");
    coefficients_.save(out, "coefficients");
    out.number("gamma", gamma_);
  }

 private:
  Matrix points_;
  Matrix coefficients_;
  double gamma_;
  GaussianSum bells_;
};

}  // namespace

double usual_gamma(MatrixView rows) {
  double variance = 0;
  for (std::size_t j = 0; j < rows.cols; ++j) variance += std::pow(moments(column_of(rows, j)).deviation, 2);
  return variance > 1e-12 ? 1 / variance : 1;
}

Matrix bells_between(MatrixView rows, double gamma) { return bells_at(rows, gamma).terms(rows); }

PredictorPtr kernel_sum(MatrixView points, const Matrix& coefficients, double gamma) {
  std::vector<std::size_t> kept{0};  // so that there is one
  for (std::size_t p = 1; p < points.rows; ++p) {
    if (std::ranges::any_of(column_of(coefficients, p), [](double weight) { return weight != 0; })) kept.push_back(p);
  }
  Matrix packed(coefficients.rows(), kept.size() + 1);
  for (std::size_t k = 0; k < packed.rows(); ++k) {
    for (std::size_t p = 0; p < kept.size(); ++p) packed(k, p) = coefficients(k, kept[p]);
    packed.row(k).back() = coefficients.row(k).back();
  }
  return std::make_shared<KernelSum>(select_rows(points, kept), std::move(packed), gamma);
}

StagePtr load_kernel_sum(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  Matrix coefficients = Matrix::load(in, "coefficients", points.rows() + 1);
  const double gamma = in.number("gamma");
  require_finite(points.values(), "points");
  require_finite(coefficients.values(), "coefficients");
  Reader::require(gamma > 0 && gamma < 1e30, "gamma");
  return std::make_shared<KernelSum>(std::move(points), std::move(coefficients), gamma);
}

double kernel_cost_per_row(double points, Shape shape) {
  return points * (5 + 2 * Cost::kKernel * shape.cols + shape.outputs);
}

}  // namespace andon::methods
