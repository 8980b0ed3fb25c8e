#include "methods/supervised/linear_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace andon::methods {
namespace {

constexpr std::size_t kMostColumns = 4096;
constexpr int kMostSweeps = 1000;
constexpr double kSettled = 1e-12;  // a sweep's largest gain

class LinearModel final : public Predictor {
 public:
  explicit LinearModel(Matrix coefficients) : coefficients_(std::move(coefficients)) {}

  std::size_t outputs() const override { return coefficients_.rows(); }
  void save(Writer& out) const override { coefficients_.save(out, "coefficients"); }

  Matrix predict(MatrixView rows, const Context& /*ctx*/) const override {
    Matrix result(rows.rows, outputs());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t k = 0; k < outputs(); ++k) {
        const std::span<const float> weights = coefficients_.row(k);
        result(i, k) = static_cast<float>(
            std::inner_product(weights.begin(), weights.end() - 1, rows.row(i).begin(), double{weights.back()}));
      }
    }
    return result;
  }

 private:
  Matrix coefficients_;
};

}  // namespace

PredictorPtr linear_model(Matrix coefficients) { return std::make_shared<LinearModel>(std::move(coefficients)); }

StagePtr load_linear_model(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix coefficients = Matrix::load(in, "coefficients", inputs + 1);
  require_finite(coefficients.values(), "coefficients");
  return linear_model(std::move(coefficients));
}

void require_narrow(const Training& training) {
  if (training.rows.cols() <= kMostColumns) return;
  throw Error(ErrorCode::fit_failed,
              fmt::format("There are {} columns, and this method takes {}", training.rows.cols(), kMostColumns), "");
}

void descend(const Dense& a, std::span<const double> b, double l1, double l2, std::size_t penalised,
             std::span<double> weights, const Context& ctx) {
  std::vector<double> slope(b.begin(), b.end());  // b - Aw
  const auto move = [&](std::size_t j, double step) {
    if (step == 0) return;
    for (std::size_t m = 0; m < slope.size(); ++m) slope[m] -= step * a(j, m);
  };
  for (std::size_t j = 0; j < weights.size(); ++j) move(j, weights[j]);
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    ctx.throw_if_cancelled();
    double gain = 0;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const double pull = slope[j] + a(j, j) * weights[j];
      const double curvature = a(j, j) + (j < penalised ? l2 : 0);
      if (curvature < kSettled) continue;
      const double shrunk = std::copysign(std::max(std::abs(pull) - (j < penalised ? l1 : 0), 0.0), pull);
      const double step = shrunk / curvature - weights[j];
      move(j, step);
      weights[j] = shrunk / curvature;
      gain = std::max(gain, curvature * step * step);
    }
    if (gain < kSettled) return;
  }
}

}  // namespace andon::methods
