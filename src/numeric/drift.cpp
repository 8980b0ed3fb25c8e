#include "numeric/drift.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/column_moments.hpp"
#include "numeric/linalg.hpp"

namespace andon {
namespace {

constexpr std::size_t kStretches = 8;
constexpr std::size_t kLeastRows = 10 * kStretches;  // below this, noise alone moves the stretches' means
constexpr std::size_t kMostRows = 4096;
constexpr std::size_t kMostColumnsCompared = 256;
constexpr double kWanderingShare = 0.3;    // of the variance, lying between the stretches' means
constexpr double kUnexplainedShare = 0.1;  // of that, left by the other columns
constexpr double kRidge = 0.01;

/// The first reading of every few rows: taking one row of them could miss all readings of a slowly logged sensor.
Matrix thinned(MatrixView series) {
  const std::size_t step = (series.rows + kMostRows - 1) / kMostRows;
  Matrix sample(MatrixView{series.data, series.rows / step, series.cols, series.stride * step});
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    for (std::size_t j = 0; j < sample.cols(); ++j) {
      for (std::size_t t = 1; t < step && std::isnan(sample(i, j)); ++t) sample(i, j) = series(i * step + t, j);
    }
  }
  return sample;
}

/// Each gap takes the reading before it.
Matrix standardised(Matrix sample) {
  const std::vector<Moments> columns = column_moments(sample);
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    for (std::size_t j = 0; j < sample.cols(); ++j) {
      const auto [mean, deviation] = columns[j];
      const float last = i > 0 ? sample(i - 1, j) : 0;
      float& value = sample(i, j);
      value = deviation > 0 && !std::isnan(value) ? static_cast<float>((value - mean) / deviation) : last;
    }
  }
  return sample;
}

MatrixView stretch(const Matrix& sample, std::size_t index) {
  return sample.view().slice(index * sample.rows() / kStretches, (index + 1) * sample.rows() / kStretches);
}

/// Per column, the mean square of the stretches' means as predicted from the other columns, each by a regression that
/// did not see that stretch: two unrelated random walks fit each other well in sample.
std::vector<double> unexplained_shift(const Matrix& sample) {
  const std::size_t cols = sample.cols();
  const Scatter all = scatter_of(sample);
  std::vector<double> shift(cols);
  for (std::size_t s = 0; s < kStretches; ++s) {
    const Scatter held_out = scatter_of(stretch(sample, s));
    const Scatter rest = all.without(held_out);
    Dense covariance = rest.covariance();
    for (std::size_t j = 0; j < cols; ++j) covariance(j, j) += kRidge;
    const Dense precision = inverse(covariance);
    const std::vector<double> there = held_out.mean();
    const std::vector<double> elsewhere = rest.mean();
    for (std::size_t j = 0; j < cols; ++j) {
      double residual = 0;
      for (std::size_t k = 0; k < cols; ++k) residual += precision(j, k) / precision(j, j) * (there[k] - elsewhere[k]);
      shift[j] += residual * residual / kStretches;
    }
  }
  return shift;
}

}  // namespace

std::vector<bool> wandering_columns(MatrixView series, Coupled coupled) {
  std::vector<bool> wandering(series.cols);
  if (series.rows < kLeastRows) return wandering;
  const Matrix sample = standardised(thinned(series));

  std::vector<double> shift(series.cols);
  for (std::size_t s = 0; s < kStretches; ++s) {
    const std::vector<Moments> columns = column_moments(stretch(sample, s));
    for (std::size_t j = 0; j < series.cols; ++j) shift[j] += columns[j].mean * columns[j].mean / kStretches;
  }
  for (std::size_t j = 0; j < series.cols; ++j) wandering[j] = shift[j] > kWanderingShare;
  const bool any = std::ranges::count(wandering, true) > 0;
  if (!any || coupled == Coupled::wandering || series.cols > kMostColumnsCompared) return wandering;

  const std::vector<double> unexplained = unexplained_shift(sample);
  for (std::size_t j = 0; j < series.cols; ++j) {
    if (unexplained[j] < kUnexplainedShare * shift[j]) wandering[j] = false;
  }
  return wandering;
}

}  // namespace andon
