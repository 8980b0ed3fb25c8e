#pragma once

#include <cstddef>
#include <vector>

namespace andon {

/// Pixels from the top left, row by row: one plane, or red, green and blue in turn. A photo's white is 1.
struct Picture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t channels = 1;
  std::vector<float> values;

  Picture() = default;
  Picture(std::size_t across, std::size_t down, std::size_t depth = 1)
      : width(across), height(down), channels(depth), values(across * down * depth) {}

  float& at(std::size_t x, std::size_t y, std::size_t channel = 0) {
    return values[(y * width + x) * channels + channel];
  }
  float at(std::size_t x, std::size_t y, std::size_t channel = 0) const {
    return values[(y * width + x) * channels + channel];
  }
};

/// In pixels from the top left of the upright image.
struct Box {
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t width = 0;
  std::size_t height = 0;
};

/// A rectangle at any angle, in pixels.
struct TurnedBox {
  double x = 0;  // these two are of its centre, from the image's top left corner
  double y = 0;
  double width = 0;
  double height = 0;
  double radians = 0;  // from the image's right towards its bottom
};

}  // namespace andon
