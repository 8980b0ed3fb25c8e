#pragma once

#include <algorithm>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon::methods {

/// The range of each column that a network was trained on. Its inputs are held to it, so it never extrapolates, and
/// whatever lies beyond shows in full in the error.
class InputRange {
 public:
  explicit InputRange(MatrixView rows) : low_(rows.cols, kWidest), high_(rows.cols, -kWidest) {
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        low_[j] = std::min(low_[j], std::max(rows(i, j), -kWidest));
        high_[j] = std::max(high_[j], std::min(rows(i, j), kWidest));
      }
    }
  }
  InputRange(const Reader& in, std::size_t cols)
      : low_(in.array<float>("low", cols)), high_(in.array<float>("high", cols)) {}

  void save(Writer& out) const {
    out.array("low", low_);
    out.array("high", high_);
  }

  Matrix operator()(MatrixView rows) const {
    Matrix held(rows);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) held(i, j) = std::min(std::max(held(i, j), low_[j]), high_[j]);
    }
    return held;
  }

 private:
  static constexpr float kWidest = 20;  // deviations

  std::vector<float> low_;
  std::vector<float> high_;
};

}  // namespace andon::methods
