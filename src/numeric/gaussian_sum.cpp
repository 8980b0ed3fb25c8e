#include "numeric/gaussian_sum.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/spans.hpp"

namespace andon {
namespace {

constexpr double kLargestProduct = 200;  // as an exponent; its rounding is then below 1e-4
constexpr std::size_t kBlockRows = 12;

bool suits_products(MatrixView points, double gamma) {
  for (std::size_t i = 0; i < points.rows; ++i) {
    if (gamma * squared_norm(points.row(i)) > kLargestProduct) return false;
  }
  return true;
}

}  // namespace

GaussianSum::GaussianSum(MatrixView points, std::span<const float> weights, double gamma)
    : gamma_(gamma), by_products_(suits_products(points, gamma)) {
  std::vector<float> offsets(points.rows);
  for (std::size_t i = 0; i < points.rows; ++i) {
    const double logarithm = std::log(static_cast<double>(weights[i]));
    offsets[i] =
        static_cast<float>(by_products_ ? logarithm - gamma * squared_norm(points.row(i)) : -logarithm / gamma);
  }
  panels_ = kernels::Panels(points, by_products_ ? static_cast<float>(2 * gamma) : 1, offsets, 0);
}

void GaussianSum::exponents(MatrixView rows, std::span<float> out) const {
  if (by_products_) return kernels::multiply(rows, panels_, out.data());
  kernels::squared_distances(rows, panels_, out.data());
  change_each(out, [factor = static_cast<float>(-gamma_)](float value) { return factor * value; });
}

double GaussianSum::surplus(std::span<const float> row) const { return by_products_ ? gamma_ * squared_norm(row) : 0; }

std::vector<kernels::SoftMaximum> GaussianSum::logarithms(MatrixView rows, const Context& ctx) const {
  std::vector<kernels::SoftMaximum> results(rows.rows);
  parallel_blocks(ctx, rows.rows, 16 * kBlockRows, [&](std::size_t begin, std::size_t end) {
    Matrix block(std::min(kBlockRows, end - begin), panels_.size());
    for (std::size_t top = begin; top < end; top += kBlockRows) {
      const MatrixView some = rows.slice(top, std::min(end, top + kBlockRows));
      exponents(some, block.values().first(some.rows * block.cols()));
      for (std::size_t i = 0; i < some.rows; ++i) {
        results[top + i] = kernels::soft_maximum(block.row(i));
        results[top + i].value -= surplus(some.row(i));
      }
    }
  });
  return results;
}

Matrix GaussianSum::terms(MatrixView rows) const {
  Matrix result(rows.rows, panels_.size());
  exponents(rows, result.values());
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const auto excess = static_cast<float>(surplus(rows.row(i)));
    change_each(result.row(i), [excess](float value) { return value - excess; });
  }
  kernels::exponentiate(result.values());
  return result;
}

}  // namespace andon
