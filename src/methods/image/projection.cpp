#include "methods/image/projection.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/random.hpp"

namespace andon::methods {
namespace {

/// Each input goes to one output, with a random sign: a count sketch, whose directions are orthogonal.
Matrix directions(std::size_t inputs, std::size_t outputs, std::uint64_t seed) {
  Matrix result(outputs, inputs);
  Random random(seed);
  const std::vector<std::size_t> order = random.sample(inputs, inputs);
  for (std::size_t i = 0; i < inputs; ++i) result(i % outputs, order[i]) = random.below(2) == 0 ? 1 : -1;
  return result;
}

}  // namespace

Projection::Projection(std::size_t inputs, std::size_t most_outputs, std::uint64_t seed)
    : Projection(directions(inputs, std::min(inputs, most_outputs), seed)) {}

Projection::Projection(Matrix directions)
    : directions_(std::move(directions)), panels_(directions_, 1, std::vector<float>(directions_.rows()), 0) {}

Matrix Projection::operator()(MatrixView rows) const {
  constexpr std::size_t kCachedRows = 96;
  Matrix result(rows.rows, outputs());
  for (std::size_t top = 0; top < rows.rows; top += kCachedRows) {
    kernels::multiply(rows.slice(top, std::min(top + kCachedRows, rows.rows)), panels_, &result(top, 0));
  }
  return result;
}

}  // namespace andon::methods
