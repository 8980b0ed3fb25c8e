// Fills gaps with their Gaussian conditional mean, so that a gap breaks no relation between the columns.
#include "methods/method.hpp"
#include "methods/prepare/imputer.hpp"
#include "numeric/linalg.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr std::size_t kMostRows = 8192;
constexpr double kRidge = 1e-3;
constexpr int kSweeps = 20;
constexpr int kRefits = 2;

class LinearImputer final : public Imputer {
 public:
  LinearImputer(std::vector<double> means, std::vector<double> deviations, Matrix weights)
      : Imputer(means.size()),
        means_(std::move(means)),
        deviations_(std::move(deviations)),
        weights_(std::move(weights)) {}

  void save(Writer& out) const override {
    out.array("means", means_);
    out.array("deviations", deviations_);
    weights_.save(out, "weights");
  }

  double standardised(std::size_t j, float value) const {
    return std::isnan(value) || deviations_[j] == 0 ? 0 : (value - means_[j]) / deviations_[j];
  }

 private:
  // Gauss-Seidel: each gap in turn takes its regression on all other columns.
  void fill(std::span<float> row, std::span<const std::size_t> gaps) const override {
    std::vector<double> z(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) z[j] = standardised(j, row[j]);
    std::vector<double> from_readings(gaps.size());
    for (std::size_t g = 0; g < gaps.size(); ++g) {
      for (std::size_t k = 0; k < z.size(); ++k) from_readings[g] += weights_(gaps[g], k) * z[k];
    }
    for (int sweep = 0; sweep < (gaps.size() == 1 ? 1 : kSweeps); ++sweep) {
      for (std::size_t g = 0; g < gaps.size(); ++g) {
        double estimate = from_readings[g];
        for (const std::size_t k : gaps) estimate += weights_(gaps[g], k) * z[k];
        z[gaps[g]] = estimate;
      }
    }
    for (const std::size_t j : gaps) {
      row[j] = static_cast<float>(std::clamp(means_[j] + z[j] * deviations_[j], -1e37, 1e37));
    }
  }

  std::vector<double> means_;
  std::vector<double> deviations_;
  Matrix weights_;  // row j predicts standardised column j; its own weight is 0
};

Matrix regression_weights(const Matrix& standardised) {
  Dense covariance = scatter_of(standardised).covariance();
  const double ridge =
      kRidge + 0.1 * static_cast<double>(standardised.cols()) / static_cast<double>(standardised.rows());
  for (std::size_t j = 0; j < covariance.rows; ++j) covariance(j, j) += ridge;
  const Dense precision = inverse(covariance);
  Matrix weights(precision.rows, precision.cols);
  for (std::size_t j = 0; j < precision.rows; ++j) {
    for (std::size_t k = 0; k < precision.cols; ++k) {
      weights(j, k) = j == k ? 0 : static_cast<float>(-precision(j, k) / precision(j, j));
    }
  }
  return weights;
}

StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  const std::size_t cols = training.rows.cols();
  const std::size_t step = (training.rows.rows() + kMostRows - 1) / kMostRows;
  const MatrixView sample{training.rows.values().data(), training.rows.rows() / step, cols, cols * step};
  std::vector<double> means(cols);
  std::vector<double> deviations(cols);
  bool gaps = false;
  for (std::size_t j = 0; j < cols; ++j) {
    const std::vector<double> values = column_of(sample, j);
    gaps = gaps || values.size() < sample.rows;
    const Moments column = values.empty() ? Moments{} : moments(values);
    means[j] = column.mean;
    deviations[j] = column.deviation;
  }

  // The healthy rows' own gaps start at the mean, and are then filled by the last fit.
  auto imputer = std::make_shared<LinearImputer>(means, deviations, Matrix(cols, cols));
  for (int pass = 0; pass <= (gaps ? kRefits : 0); ++pass) {
    State state;
    Matrix filled = (*imputer)(sample, state, ctx);
    for (std::size_t i = 0; i < filled.rows(); ++i) {
      for (std::size_t j = 0; j < cols; ++j) filled(i, j) = static_cast<float>(imputer->standardised(j, filled(i, j)));
    }
    imputer = std::make_shared<LinearImputer>(means, deviations, regression_weights(filled));
  }
  return imputer;
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix weights = Matrix::load(in, "weights", inputs);
  Reader::require(weights.rows() == inputs, "weights");
  return std::make_shared<LinearImputer>(in.array<double>("means", inputs), in.array<double>("deviations", inputs),
                                         std::move(weights));
}

Cost cost(Shape shape, const Params& /*params*/) {
  const double rows = std::min<double>(shape.rows, kMostRows);
  return {.fit = Cost::kAlgebra * shape.cols * shape.cols * (rows / 2 + shape.cols), .per_row = shape.cols};
}

}  // namespace

Method impute_linear() {
  return {.name = "impute_linear",
          .aliases = {"iterativeimputer"},
          .role = Role::prepare,
          .summary = "Fills a gap with its linear prediction from the other columns.",
          .needs = kNumeric,
          .provides = kComplete,
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
