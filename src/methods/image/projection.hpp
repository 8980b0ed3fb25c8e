#pragma once

#include <cstdint>

#include "numeric/kernels.hpp"

namespace andon::methods {

/// Onto random orthogonal directions, which keeps distances roughly in proportion (Johnson and Lindenstrauss, 1984).
/// Rows that are already narrow enough keep their distances exactly.
class Projection {
 public:
  Projection(std::size_t inputs, std::size_t most_outputs, std::uint64_t seed);
  Projection(const Reader& in, std::size_t inputs) : Projection(Matrix::load(in, "directions", inputs)) {}

  std::size_t inputs() const { return directions_.cols(); }
  std::size_t outputs() const { return directions_.rows(); }
  Matrix operator()(MatrixView rows) const;
  void save(Writer& out) const { directions_.save(out, "directions"); }

 private:
  explicit Projection(Matrix directions);

  Matrix directions_;
  kernels::Panels panels_;
};

}  // namespace andon::methods
