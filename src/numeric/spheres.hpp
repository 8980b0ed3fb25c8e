#pragma once

#include <cstddef>
#include <span>

namespace andon::kernels {

struct Cover {
  float mean;           // over the sets: the value of the smallest sphere that holds the point, or 1 if none does
  std::size_t nearest;  // the first sphere with the nearest centre
};

/// Sphere s belongs to set s % sets. Distances from the point and radii are squared. A point on a sphere is inside it,
/// despite rounding.
Cover cover(std::span<const float> distances, std::span<const float> radii, std::span<const float> values,
            std::size_t sets);

}  // namespace andon::kernels
