#pragma once

#include <opencv2/core.hpp>

#include <cmath>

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

/// Maps the pixels of an image of this size, which fills the frame, to those of the image in which the frame lies.
inline cv::Matx23d motion_into(const TurnedBox& frame, cv::Size size) {
  const cv::Matx22d turn =
      cv::Matx22d(std::cos(frame.radians), -std::sin(frame.radians), std::sin(frame.radians), std::cos(frame.radians)) *
      cv::Matx22d(frame.width / size.width, 0, 0, frame.height / size.height);
  const cv::Vec2d shift =
      cv::Vec2d(frame.x - 0.5, frame.y - 0.5) - turn * cv::Vec2d(size.width - 1, size.height - 1) / 2;
  return {turn(0, 0), turn(0, 1), shift[0], turn(1, 0), turn(1, 1), shift[1]};
}

}  // namespace andon::neural
