#pragma once

#include <cmath>

#include "data/picture.hpp"

namespace andon::testing {

/// bench/backbones.py draws the same.
inline Picture waves(std::size_t width, std::size_t height) {
  Picture picture(width, height, 3);
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t x = i / 3 % width;
    const std::size_t y = i / 3 / width;
    picture.values[i] = static_cast<float>(
        0.5 + 0.5 * std::sin(0.002 * static_cast<double>(x * y) + 0.1 * static_cast<double>(x + 7 * (i % 3))));
  }
  return picture;
}

}  // namespace andon::testing
