// Gaussian naive Bayes: within a class, each column is an independent bell.
#include <algorithm>
#include <cmath>

#include "methods/supervised/predictor.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::naive_bayes {
namespace {

constexpr Param<double> kSmoothing{"smoothing", 0.01, 1e-9, 10, "Added to each variance of the scaled columns."};

class NaiveBayes final : public Predictor {
 public:
  /// A row per class.
  NaiveBayes(Matrix means, Matrix precisions, std::vector<float> offsets)
      : means_(std::move(means)), precisions_(std::move(precisions)), offsets_(std::move(offsets)) {}

  std::size_t outputs() const override { return outputs_for(offsets_.size()); }

  Matrix predict(MatrixView rows, const Context& /*ctx*/) const override {
    Matrix result(rows.rows, outputs());
    std::vector<double> logs(offsets_.size());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t c = 0; c < logs.size(); ++c) {
        logs[c] = offsets_[c];
        for (std::size_t j = 0; j < rows.cols; ++j) {
          const double distance = rows(i, j) - means_(c, j);
          logs[c] -= precisions_(c, j) * distance * distance / 2;
        }
      }
      // Correlated columns repeat their evidence, so odds are absurd far out; asinh keeps their order and tames them.
      for (std::size_t k = 0; k < outputs(); ++k) {
        const std::size_t own = outputs() == 1 ? 1 : k;
        double rival = -HUGE_VAL;
        for (std::size_t c = 0; c < logs.size(); ++c) rival = c == own ? rival : std::max(rival, logs[c]);
        result(i, k) = static_cast<float>(std::asinh(logs[own] - rival));
      }
    }
    return result;
  }

  void save(Writer& out) const override {
    means_.save(out, "means");
    precisions_.save(out, "precisions");
    out.array("offsets", offsets_);
  }

 private:
  Matrix means_;
  Matrix precisions_;
  std::vector<float> offsets_;
};

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  constexpr double kAbsent = 1e-6;  // of a row
  std::vector<std::vector<std::size_t>> members(training.classes);
  for (std::size_t i = 0; i < training.answers.size(); ++i) {
    members[static_cast<std::size_t>(training.answers[i])].push_back(i);
  }
  Matrix means(training.classes, training.rows.cols());
  Matrix precisions = means;
  std::vector<float> offsets;
  for (std::size_t c = 0; c < members.size(); ++c) {
    const Matrix own = members[c].empty() ? training.rows : select_rows(training.rows, members[c]);
    double offset = std::log(std::max<double>(members[c].size(), kAbsent));
    for (std::size_t j = 0; j < own.cols(); ++j) {
      const auto [mean, deviation] = moments(column_of(own, j));
      means(c, j) = static_cast<float>(mean);
      precisions(c, j) = static_cast<float>(1 / (deviation * deviation + params[kSmoothing]));
      offset += std::log(precisions(c, j)) / 2;
    }
    offsets.push_back(static_cast<float>(offset));
  }
  return std::make_shared<NaiveBayes>(std::move(means), std::move(precisions), std::move(offsets));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix means = Matrix::load(in, "means", inputs);
  Matrix precisions = Matrix::load(in, "precisions", inputs);
  auto offsets = in.array<float>("offsets", means.rows());
  Reader::require(means.rows() >= 2 && precisions.rows() == means.rows(), "precisions");
  require_finite(means.values(), "means");
  require_finite(precisions.values(), "precisions");
  require_finite(offsets, "offsets");
  return std::make_shared<NaiveBayes>(std::move(means), std::move(precisions), std::move(offsets));
}

Cost cost(Shape shape, const Params& /*params*/) {
  return {.fit = 10 * shape.rows * shape.cols, .per_row = (shape.outputs + 1) * (20 + 2 * shape.cols)};
}

}  // namespace

Method naive_bayes() {
  return {.name = "naive_bayes",
          .aliases = {"gaussiannb"},
          .role = Role::predictor,
          .summary = "Adds up each column's evidence on its own; needs few rows of a class.",
          .classes_only = true,
          .params = {kSmoothing},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::naive_bayes
