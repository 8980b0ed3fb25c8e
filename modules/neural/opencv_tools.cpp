#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/photo.hpp>

#include "mats.hpp"
#include "parts.hpp"

namespace andon::neural {
namespace {

cv::Mat eight_bits(const Picture& picture) {
  cv::Mat pixels;
  mat_of(picture).convertTo(pixels, CV_8U, 255);
  if (picture.channels == 3) cv::cvtColor(pixels, pixels, cv::COLOR_RGB2BGR);
  return pixels;
}

Picture picture_of(const cv::Mat& eight, cv::ColorConversionCodes to_rgb) {
  cv::Mat pixels;
  cv::cvtColor(eight, pixels, to_rgb);
  Picture picture(pixels.cols, pixels.rows, 3);
  pixels.convertTo(mat_of(picture), CV_32F, 1.0 / 255);
  return picture;
}

std::string encoded(const char* extension, const cv::Mat& pixels, const std::vector<int>& settings = {}) {
  std::vector<unsigned char> bytes;
  cv::imencode(extension, pixels, bytes, settings);
  return {bytes.begin(), bytes.end()};
}

class OpenCvTools final : public ImageTools {
 public:
  OpenCvTools() {
    cv::setNumThreads(0);  // images are handled side by side instead
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  }

  std::unique_ptr<const Photo> decode(std::string_view bytes) const override { return neural::decode(bytes); }

  std::string jpeg(const Picture& picture, int quality) const override {
    return encoded(".jpg", eight_bits(picture), {cv::IMWRITE_JPEG_QUALITY, quality});
  }

  std::string png(const Picture& picture, std::size_t width, std::size_t height) const override {
    cv::Mat enlarged;
    cv::resize(eight_bits(picture), enlarged, size_of(width, height));
    return encoded(".png", enlarged);
  }

  Picture resized(const Picture& picture, std::size_t width, std::size_t height) const override {
    Picture result(width, height, picture.channels);
    cv::resize(mat_of(picture), mat_of(result), size_of(width, height));
    return result;
  }

  Picture warped(const Picture& picture, const Warp& warp) const override {
    const cv::Mat source = mat_of(picture);
    const cv::Point2f centre(static_cast<float>(source.cols - 1) / 2, static_cast<float>(source.rows - 1) / 2);
    cv::Mat motion = cv::getRotationMatrix2D(centre, warp.degrees, 1);
    motion.at<double>(0, 2) += warp.right * source.cols;
    motion.at<double>(1, 2) += warp.down * source.rows;
    Picture result(picture.width, picture.height, picture.channels);
    cv::warpAffine(source, mat_of(result), motion, source.size(), cv::INTER_CUBIC, cv::BORDER_REFLECT_101);
    return result;
  }

  Picture blurred(const Picture& picture, double deviation) const override {
    Picture result(picture.width, picture.height, picture.channels);
    cv::GaussianBlur(mat_of(picture), mat_of(result), {}, deviation);
    return result;
  }

  Picture within(const Picture& picture, const TurnedBox& frame, std::size_t width, std::size_t height) const override {
    Picture result(width, height, picture.channels);
    const cv::Size size = size_of(width, height);
    cv::warpAffine(mat_of(picture), mat_of(result), motion_into(frame, size), size,
                   cv::INTER_CUBIC | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
    return result;
  }

  Picture placed(const Picture& plane, const TurnedBox& frame, std::size_t width, std::size_t height) const override {
    Picture result(width, height);
    cv::warpAffine(mat_of(plane), mat_of(result), motion_into(frame, mat_of(plane).size()), size_of(width, height));
    return result;
  }

  Regions regions_above(const Picture& plane, float level) const override {
    Regions regions{std::vector<std::int32_t>(plane.values.size())};
    const cv::Mat labels(size_of(plane.width, plane.height), CV_32S, regions.of_pixel.data());
    cv::Mat_<int> extents;
    cv::Mat centres;
    const int count = cv::connectedComponentsWithStats(mat_of(plane) > level, labels, extents, centres);
    for (int region = 1; region < count; ++region) {
      const auto extent = [&](int which) { return static_cast<std::size_t>(extents(region, which)); };
      regions.boxes.push_back(
          {extent(cv::CC_STAT_LEFT), extent(cv::CC_STAT_TOP), extent(cv::CC_STAT_WIDTH), extent(cv::CC_STAT_HEIGHT)});
      regions.areas.push_back(extent(cv::CC_STAT_AREA));
    }
    return regions;
  }

  Picture denoised(const Picture& picture, double strength) const override {
    cv::Mat pixels;
    cv::fastNlMeansDenoisingColored(eight_bits(picture), pixels, static_cast<float>(strength),
                                    static_cast<float>(strength), 7, 21);
    return picture_of(pixels, cv::COLOR_BGR2RGB);
  }

  Picture equalised(const Picture& picture, double clip) const override {
    cv::Mat pixels;
    cv::Mat lightness;
    cv::cvtColor(eight_bits(picture), pixels, cv::COLOR_BGR2Lab);
    cv::extractChannel(pixels, lightness, 0);
    cv::createCLAHE(clip, {8, 8})->apply(lightness, lightness);
    cv::insertChannel(lightness, pixels, 0);
    return picture_of(pixels, cv::COLOR_Lab2RGB);
  }
};

}  // namespace

const ImageTools& opencv_tools() {
  static const OpenCvTools tools;
  return tools;
}

}  // namespace andon::neural
