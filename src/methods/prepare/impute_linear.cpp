// Fills gaps with their Gaussian conditional mean, so that a gap breaks no relation between the columns.
#include <numeric>

#include "methods/method.hpp"
#include "methods/prepare/imputer.hpp"
#include "numeric/column_moments.hpp"
#include "numeric/linalg.hpp"
#include "numeric/random.hpp"

namespace andon::methods::impute_linear {
namespace {

constexpr std::size_t kMostRows = 8192;
constexpr double kRidge = 1e-3;
constexpr int kMostSteps = 20;
constexpr int kRefits = 2;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Solves the rows and columns `gaps` of `precision` for `residual`, by conjugate gradients. Regressing each gap in
/// turn on the others would stall when two closely tied sensors are missing together.
std::vector<double> solve(const Matrix& precision, std::span<const std::size_t> gaps, std::vector<double> residual) {
  constexpr double kSettled = 1e-14;
  const std::size_t count = gaps.size();
  std::vector<double> solution(count);
  std::vector<double> direction(count);
  std::vector<double> scaled(count);
  std::vector<double> image(count);
  double earlier = INFINITY;
  for (int step = 0; step < kMostSteps; ++step) {
    for (std::size_t g = 0; g < count; ++g) scaled[g] = residual[g] / precision(gaps[g], gaps[g]);
    const double remaining = dot(residual, scaled);
    if (!(remaining > kSettled)) break;
    for (std::size_t g = 0; g < count; ++g) direction[g] = scaled[g] + remaining / earlier * direction[g];
    for (std::size_t g = 0; g < count; ++g) {
      image[g] = 0;
      for (std::size_t h = 0; h < count; ++h) image[g] += precision(gaps[g], gaps[h]) * direction[h];
    }
    const double curvature = dot(direction, image);
    if (!(curvature > 0)) break;
    for (std::size_t g = 0; g < count; ++g) {
      solution[g] += remaining / curvature * direction[g];
      residual[g] -= remaining / curvature * image[g];
    }
    earlier = remaining;
  }
  return solution;
}

class LinearImputer final : public Imputer {
 public:
  LinearImputer(std::vector<double> means, std::vector<double> deviations, Matrix precision)
      : Imputer(means.size()),
        means_(std::move(means)),
        deviations_(std::move(deviations)),
        precision_(std::move(precision)) {}

  void save(Writer& out) const override {
    out.array("means", means_);
    out.array("deviations", deviations_);
    precision_.save(out, "precision");
  }

  double standardised(std::size_t j, float value) const {
    return std::isnan(value) || deviations_[j] == 0 ? 0 : (value - means_[j]) / deviations_[j];
  }

 private:
  void fill(std::span<float> row, std::span<const std::size_t> gaps) const override {
    std::vector<double> z(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) z[j] = standardised(j, row[j]);
    std::vector<double> from_readings(gaps.size());
    for (std::size_t g = 0; g < gaps.size(); ++g) {
      for (std::size_t k = 0; k < z.size(); ++k) from_readings[g] -= precision_(gaps[g], k) * z[k];
    }
    const std::vector<double> estimates = solve(precision_, gaps, std::move(from_readings));
    for (std::size_t g = 0; g < gaps.size(); ++g) {
      const std::size_t j = gaps[g];
      row[j] = static_cast<float>(std::clamp(means_[j] + estimates[g] * deviations_[j], -1e37, 1e37));
    }
  }

  std::vector<double> means_;
  std::vector<double> deviations_;
  Matrix precision_;  // of the standardised columns
};

Matrix precision_of(const Matrix& standardised, const Context& ctx) {
  Dense covariance = scatter_of(standardised, ctx).covariance();
  const double ridge =
      kRidge + 0.1 * static_cast<double>(standardised.cols()) / static_cast<double>(standardised.rows());
  for (std::size_t j = 0; j < covariance.rows; ++j) covariance(j, j) += ridge;
  return inverse(covariance).floats();
}

StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  const std::size_t cols = training.rows.cols();
  const Matrix sample = select_rows(training.rows, Random(ctx.seed).sample(training.rows.rows(), kMostRows));
  std::vector<double> means(cols);
  std::vector<double> deviations(cols);
  const bool gaps = !kernels::all_below(sample.values(), INFINITY);
  const std::vector<Moments> columns = column_moments(sample, ctx);
  for (std::size_t j = 0; j < cols; ++j) {
    if (std::isnan(columns[j].mean)) continue;
    means[j] = columns[j].mean;
    deviations[j] = columns[j].deviation;
  }

  Matrix unrelated(cols, cols);
  for (std::size_t j = 0; j < cols; ++j) unrelated(j, j) = 1;

  // The healthy rows' own gaps start at the mean, and are then filled by the last fit.
  auto imputer = std::make_shared<LinearImputer>(means, deviations, unrelated);
  for (int pass = 0; pass <= (gaps ? kRefits : 0); ++pass) {
    State state;
    Matrix filled = (*imputer)(sample, state, ctx);
    for (std::size_t i = 0; i < filled.rows(); ++i) {
      for (std::size_t j = 0; j < cols; ++j) filled(i, j) = static_cast<float>(imputer->standardised(j, filled(i, j)));
    }
    imputer = std::make_shared<LinearImputer>(means, deviations, precision_of(filled, ctx));
  }
  return imputer;
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix precision = Matrix::load(in, "precision", inputs);
  Reader::require(precision.rows() == inputs, "precision");
  return std::make_shared<LinearImputer>(in.array<double>("means", inputs), in.array<double>("deviations", inputs),
                                         std::move(precision));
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

}  // namespace andon::methods::impute_linear
