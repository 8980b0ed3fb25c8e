#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "methods/stage.hpp"

namespace andon::methods {

/// The healthy range of each column. Detectors built on ranks or splits cannot tell one value outside it from another;
/// this gives them a term that keeps rising, and that is zero inside.
class Envelope {
 public:
  explicit Envelope(MatrixView rows) : least_(rows.cols, INFINITY), most_(rows.cols, -INFINITY) {
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        least_[j] = std::min(least_[j], rows(i, j));
        most_[j] = std::max(most_[j], rows(i, j));
      }
    }
  }
  Envelope(const Reader& in, std::size_t cols)
      : least_(in.array<float>("least", cols)), most_(in.array<float>("most", cols)) {}

  void save(Writer& out) const {
    out.array("least", least_);
    out.array("most", most_);
  }

  float least(std::size_t column) const { return least_[column]; }
  float most(std::size_t column) const { return most_[column]; }

  /// In the scaled column's units.
  float excess(std::size_t column, float value) const {
    return std::max({0.0F, least_[column] - value, value - most_[column]});
  }

 private:
  std::vector<float> least_;
  std::vector<float> most_;
};

}  // namespace andon::methods
