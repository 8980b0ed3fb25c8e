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
  explicit Envelope(MatrixView rows, const Context& ctx = {.threads = 1});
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
    const float below = least_[column] - value;
    const float above = value - most_[column];
    const float further = below > above ? below : above;
    return further > 0 ? further : 0;
  }
  float total_excess(std::span<const float> row) const;

 private:
  void widen(std::span<const float> least, std::span<const float> most);

  std::vector<float> least_;
  std::vector<float> most_;
};

}  // namespace andon::methods
