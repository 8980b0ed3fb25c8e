#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

/// Says how much of a sensor's residual the other sensors' residuals explain. A peer that is far off is not
/// trusted, so that one faulty sensor does not move the others. A sensor's near twins, such as the other phases of a
/// winding, fail with it and are left out. Residuals are in their healthy deviations, with NaN for a gap.
class Peers {
 public:
  Peers() = default;
  explicit Peers(MatrixView residuals);
  Peers(const Reader& in, std::size_t sensors);
  void save(Writer out) const;

  /// A peer that is missing, far off or has a weight under 1 may really lie anywhere. It is then taken to explain as
  /// much as it could.
  void explain(std::span<const float> residuals, std::span<const float> weights, std::span<float> explained) const;
  /// Whether two sensors' healthy residuals move so closely together that they show the same fault.
  bool are_related(std::size_t one, std::size_t other) const;

 private:
  std::vector<std::uint32_t> peers_;  // kPeers for each sensor
  std::vector<float> weights_;
  std::vector<std::uint32_t> related_;  // kPeers for each sensor, filled up with the sensor itself
};

}  // namespace andon
