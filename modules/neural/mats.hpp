#pragma once

#include <opencv2/core.hpp>

#include "data/picture.hpp"

namespace andon::neural {

inline cv::Size size_of(std::size_t width, std::size_t height) {
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Shares the picture's memory, so that OpenCV can also write a result of that size into it.
inline cv::Mat mat_of(const Picture& picture) {
  return {size_of(picture.width, picture.height), CV_32FC(static_cast<int>(picture.channels)),
          const_cast<float*>(picture.values.data())};
}

}  // namespace andon::neural
