#include "numeric/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>

#include "core/error.hpp"

namespace andon {
namespace {

// Eigen sees each row-major matrix as its column-major transpose, so that one set of its kernels is compiled.
Eigen::Map<Eigen::MatrixXd> transpose_of(Dense& matrix) {
  return {matrix.values.data(), static_cast<Eigen::Index>(matrix.cols), static_cast<Eigen::Index>(matrix.rows)};
}

Eigen::Map<const Eigen::MatrixXd> transpose_of(const Dense& matrix) {
  return {matrix.values.data(), static_cast<Eigen::Index>(matrix.cols), static_cast<Eigen::Index>(matrix.rows)};
}

void require_success(Eigen::ComputationInfo info) {
  if (info != Eigen::Success) throw Error(ErrorCode::fit_failed, "The columns' covariance is singular", "");
}

}  // namespace

Dense Dense::block(std::size_t top, std::size_t left, std::size_t height, std::size_t width) const {
  Dense part(height, width);
  for (std::size_t i = 0; i < height; ++i) {
    for (std::size_t j = 0; j < width; ++j) part(i, j) = (*this)(top + i, left + j);
  }
  return part;
}

Dense Dense::transposed() const {
  Dense result(cols, rows);
  transpose_of(result) = transpose_of(*this).transpose();
  return result;
}

Matrix Dense::floats() const {
  Matrix result(rows, cols);
  std::ranges::transform(values, result.values().begin(), [](double value) { return static_cast<float>(value); });
  return result;
}

void Scatter::add(MatrixView rows) {
  constexpr std::size_t kBlock = 256;
  for (std::size_t begin = 0; begin < rows.rows; begin += kBlock) {
    Dense block(std::min(kBlock, rows.rows - begin), rows.cols);
    for (std::size_t i = 0; i < block.rows; ++i) {
      for (std::size_t j = 0; j < block.cols; ++j) sums_[j] += block(i, j) = rows(begin + i, j);
    }
    transpose_of(products_).selfadjointView<Eigen::Upper>().rankUpdate(transpose_of(block));
  }
  count_ += rows.rows;
}

Scatter Scatter::without(const Scatter& part) const {
  Scatter rest = *this;
  rest.count_ -= part.count_;
  for (std::size_t j = 0; j < sums_.size(); ++j) rest.sums_[j] -= part.sums_[j];
  transpose_of(rest.products_) -= transpose_of(part.products_);
  return rest;
}

std::vector<double> Scatter::mean() const {
  std::vector<double> result = sums_;
  for (double& sum : result) sum /= static_cast<double>(count_);
  return result;
}

Dense Scatter::covariance() const {
  const std::vector<double> centre = mean();
  Dense result(centre.size(), centre.size());
  for (std::size_t i = 0; i < centre.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      result(i, j) = result(j, i) = products_(i, j) / static_cast<double>(count_) - centre[i] * centre[j];
    }
  }
  return result;
}

Scatter scatter_of(MatrixView rows) {
  Scatter scatter(rows.cols);
  scatter.add(rows);
  return scatter;
}

Dense product(const Dense& left, const Dense& right) {
  Dense result(left.rows, right.cols);
  transpose_of(result).noalias() = transpose_of(right) * transpose_of(left);
  return result;
}

Dense inverse(const Dense& matrix) {
  const Eigen::LLT<Eigen::MatrixXd> factor(transpose_of(matrix));
  require_success(factor.info());
  Dense result(matrix.rows, matrix.cols);
  auto solution = transpose_of(result);
  solution.setIdentity();
  factor.solveInPlace(solution);
  return result;
}

Spectrum eigen_decomposition(const Dense& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(transpose_of(matrix));
  require_success(solver.info());
  Spectrum spectrum{{solver.eigenvalues().begin(), solver.eigenvalues().end()}, Dense(matrix.rows, matrix.cols)};
  std::ranges::reverse(spectrum.values);
  transpose_of(spectrum.vectors) = solver.eigenvectors().rowwise().reverse().transpose();
  return spectrum;
}

}  // namespace andon
