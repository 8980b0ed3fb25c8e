#include "numeric/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>

#include "core/error.hpp"
#include "numeric/gram.hpp"
#include "numeric/parts.hpp"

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

using Factor = Eigen::LLT<Eigen::MatrixXd>;

template <class Solve>
Dense solved_for_identity(const Dense& matrix, Solve solve) {
  const Factor factor(transpose_of(matrix));
  require_success(factor.info());
  Dense result(matrix.rows, matrix.cols);
  auto solution = transpose_of(result);
  solution.setIdentity();
  solve(factor, solution);
  return result;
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

Scatter::Scatter(std::size_t cols) : cols_(cols), products_(kernels::gram_side(cols), kernels::gram_side(cols)) {}

void Scatter::add(MatrixView rows, std::span<const float> weights) {
  kernels::add_gram(rows, weights, products_.values.data());
}

void Scatter::add(const Scatter& other) { transpose_of(products_) += transpose_of(other.products_); }

Scatter Scatter::without(const Scatter& part) const {
  Scatter rest = *this;
  transpose_of(rest.products_) -= transpose_of(part.products_);
  return rest;
}

std::vector<double> Scatter::mean() const {
  std::vector<double> result(cols_);
  for (std::size_t j = 0; j < cols_; ++j) result[j] = products_(cols_, j) / weight();
  return result;
}

Dense Scatter::covariance() const {
  const std::vector<double> centre = mean();
  Dense result(cols_, cols_);
  for (std::size_t i = 0; i < cols_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      result(i, j) = result(j, i) = products_(i, j) / weight() - centre[i] * centre[j];
    }
  }
  return result;
}

Scatter scatter_of(MatrixView rows, const Context& ctx, std::span<const float> weights) {
  const auto gather = [&](Scatter& part, std::size_t begin, std::size_t end) {
    part.add(rows.slice(begin, end), weights.empty() ? weights : weights.subspan(begin, end - begin));
  };
  std::vector<Scatter> parts = gather_parts(ctx, rows.rows, Scatter(rows.cols), rows.cols * rows.cols, gather);
  for (std::size_t p = 1; p < parts.size(); ++p) parts[0].add(parts[p]);
  return std::move(parts[0]);
}

Dense product(const Dense& left, const Dense& right) {
  Dense result(left.rows, right.cols);
  transpose_of(result).noalias() = transpose_of(right) * transpose_of(left);
  return result;
}

Dense inverse(const Dense& matrix) {
  return solved_for_identity(matrix, [](const Factor& factor, auto& solution) { factor.solveInPlace(solution); });
}

std::vector<double> solve(const Dense& matrix, std::vector<double> right) {
  const Eigen::LLT<Eigen::MatrixXd> factor(transpose_of(matrix));
  require_success(factor.info());
  Eigen::Map<Eigen::VectorXd> solution(right.data(), static_cast<Eigen::Index>(right.size()));
  solution = factor.solve(Eigen::VectorXd(solution));
  return right;
}

Dense whitening(const Dense& matrix) {
  return solved_for_identity(matrix,
                             [](const Factor& factor, auto& solution) { factor.matrixU().solveInPlace(solution); });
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
