#include "agents/probes.hpp"

#include <algorithm>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastProbedRows = 30;
constexpr std::size_t kMostProbedRows = 3072;
constexpr std::size_t kMostProbedColumns = 64;
constexpr std::size_t kProbedLags = 4;
constexpr double kProbeRidge = 0.01;
constexpr double kLeastVariance = 1e-3;

/// Gives the mean and the mean square of what the other columns leave of each later column, and then the variance that
/// they left of the earlier rows.
struct Unexplained {
  double mean = 0;
  double square = 0;
  double usual = 0;
};

std::vector<Unexplained> unexplained(MatrixView earlier, MatrixView later, double ridge) {
  const Scatter scatter = scatter_of(earlier);
  const Dense precision = inverse(methods::regularised(scatter.covariance(), ridge));
  const Matrix products = LinearMap(precision, scatter.mean()).apply(later, {.threads = 1});
  std::vector<Unexplained> columns(later.cols);
  for (std::size_t j = 0; j < later.cols; ++j) {
    const double usual = 1 / precision(j, j);
    const auto [mean, deviation] = moments(column_of(products, j));
    columns[j] = {usual * mean, usual * usual * (mean * mean + deviation * deviation), usual};
  }
  return columns;
}

/// Every so many rows, with gaps at the mean.
Matrix sample_of(MatrixView rows, std::size_t step) {
  Matrix sample({rows.data, rows.rows / step, std::min(rows.cols, kMostProbedColumns), rows.stride * step});
  std::ranges::replace_if(sample.values(), [](float value) { return std::isnan(value); }, 0.0F);
  return sample;
}

double surprise(const Matrix& rows) {
  std::vector<double> shares;
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    const Matrix column({rows.values().data() + j, rows.rows(), 1, rows.cols()});
    const Matrix windows(column.view().windows(kProbedLags + 1));
    const std::size_t cut = windows.rows() * 2 / 3;
    const MatrixView later = windows.view().slice(cut, windows.rows());
    const double variance = std::pow(moments(column_of(later, kProbedLags)).deviation, 2);
    shares.push_back(unexplained(windows.view().slice(0, cut), later, 1e-4).back().square /
                     std::max(variance, kLeastVariance));
  }
  return std::log10(std::clamp(quantile(shares, 0.5), 1e-4, 1.0));
}

}  // namespace

Figures probe(MatrixView standardised, Kind kind) {
  if (standardised.rows < kLeastProbedRows) return {};
  const Matrix rows = sample_of(standardised, 1 + standardised.rows / kMostProbedRows);
  const std::size_t cut = rows.rows() * 2 / 3;
  const MatrixView later = rows.view().slice(cut, rows.rows());
  const std::vector<Unexplained> columns = unexplained(rows.view().slice(0, cut), later, kProbeRidge);
  double coupling = 0;
  double drift = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const double variance = std::max(std::pow(moments(column_of(later, j)).deviation, 2), kLeastVariance);
    coupling += std::max(0.0, 1 - columns[j].square / variance) / static_cast<double>(columns.size());
    drift += columns[j].mean * columns[j].mean / columns[j].usual / static_cast<double>(columns.size());
  }
  if (kind != Kind::series) return {{"coupling", coupling}};
  const std::size_t first = standardised.rows - std::min(standardised.rows, kMostProbedRows);
  return {{"coupling", coupling},
          {"drift", std::log10(drift + 0.01)},
          {"surprise", surprise(sample_of(standardised.slice(first, standardised.rows), 1))}};
}

}  // namespace andon
