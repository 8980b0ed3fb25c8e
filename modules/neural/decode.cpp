#include <fmt/core.h>
#include <turbojpeg.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "data/limits.hpp"
#include "mats.hpp"
#include "parts.hpp"

namespace andon::neural {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kJpeg = "\xFF\xD8\xFF";
constexpr std::string_view kPng = "\x89PNG";
constexpr const char* kDamaged = "The image is damaged or cut short";

[[noreturn]] void refuse(const std::string& cause) { throw Error(ErrorCode::bad_data, cause, ""); }

/// libjpeg fills in what a file lacks, and OpenCV does not pass on its warning. So it is decoded once more, small.
bool is_damaged_jpeg(std::string_view bytes) {
  constexpr int kReduction = 8;
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto* file = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = 0;
  tjDecompressHeader3(decoder.get(), file, bytes.size(), &width, &height, &sampling, &space);
  if (std::int64_t{width} * height > static_cast<std::int64_t>(data::kMaxImagePixels)) return false;  // refused later
  width = (width + kReduction - 1) / kReduction;
  height = (height + kReduction - 1) / kReduction;
  std::vector<unsigned char> pixels(4 * static_cast<std::size_t>(width) * height + 1);
  const int format = space == TJCS_CMYK || space == TJCS_YCCK ? TJPF_CMYK : TJPF_GRAY;
  if (tjDecompress2(decoder.get(), file, bytes.size(), pixels.data(), width, 0, height, format, 0) == 0) return false;
  const std::string_view fault = tjGetErrorStr2(decoder.get());
  const bool padded = fault.find("extraneous bytes") != std::string_view::npos;  // as many cameras' files are
  if (fault.starts_with("Corrupt") && !padded) return true;
  // Only the first warning is told, so the end marker is looked for after the last scan.
  return fault.starts_with("Premature end") ||
         bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string_view::npos;
}

double white_of(const cv::Mat& pixels) {
  if (pixels.depth() == CV_8U) return 255;
  return pixels.depth() == CV_16U || pixels.depth() == CV_16S ? 65535 : 1;
}

class DecodedPhoto final : public Photo {
 public:
  explicit DecodedPhoto(cv::Mat pixels)
      : pixels_(std::move(pixels)), bits_(8 * pixels_.elemSize1()), white_(white_of(pixels_)) {
    if (white_ == 1) {
      pixels_.convertTo(pixels_, CV_32F);
      if (!cv::checkRange(pixels_, true, nullptr, -1e30, 1e30)) refuse("Some of its pixels are not numbers");
    }
    if (pixels_.channels() % 2 == 0) blacken_transparent();
  }

  PhotoFormat format() const override {
    return {static_cast<std::size_t>(pixels_.cols), static_cast<std::size_t>(pixels_.rows), bits_,
            pixels_.channels() == 3};
  }

  Picture part(const Box& box, std::size_t width, std::size_t height) const override {
    const cv::Mat shown = pixels_(cv::Rect(cv::Point(size_of(box.x, box.y)), size_of(box.width, box.height)));
    cv::Mat scaled;
    if (width * height < shown.total()) {
      cv::resize(shown, scaled, size_of(width, height), 0, 0, cv::INTER_AREA);
      scaled.convertTo(scaled, CV_32F, 1 / white_);
    } else {
      shown.convertTo(scaled, CV_32F, 1 / white_);
      cv::resize(scaled, scaled, size_of(width, height), 0, 0, cv::INTER_CUBIC);
    }
    Picture picture(width, height, 3);
    cv::cvtColor(scaled, mat_of(picture), scaled.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
    return picture;
  }

 private:
  void blacken_transparent() {
    std::vector<cv::Mat> planes;
    cv::split(pixels_, planes);
    const cv::Mat opacity = planes.back();
    planes.pop_back();
    // Cameras save 32-bit bitmaps whose fourth byte is unused, and zero.
    if (cv::countNonZero(opacity) > 0) {
      for (cv::Mat& plane : planes) cv::multiply(plane, opacity, plane, 1 / white_);
    }
    cv::merge(planes, pixels_);
  }

  cv::Mat pixels_;
  std::size_t bits_;
  double white_;
};

}  // namespace

std::unique_ptr<const Photo> decode(std::string_view bytes) try {
  if (bytes.empty()) refuse("The file is empty");
  const bool jpeg = bytes.starts_with(kJpeg);
  const bool png = bytes.starts_with(kPng);
  if (!jpeg && !png && !bytes.starts_with("BM") && !bytes.starts_with("II") && !bytes.starts_with("MM\0"sv)) {
    refuse("It is not a PNG, JPEG, TIFF or BMP image");
  }
  if (jpeg && is_damaged_jpeg(bytes)) refuse(kDamaged);

  // OpenCV either turns an image as its EXIF data says, or keeps its transparency. It always turns a TIFF.
  const bool exif = jpeg || (png && bytes.substr(0, bytes.find("IDAT")).find("eXIf") != std::string_view::npos);
  const cv::Mat stored(1, static_cast<int>(bytes.size()), CV_8U, const_cast<char*>(bytes.data()));
  cv::Mat pixels = cv::imdecode(stored, exif ? cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR : cv::IMREAD_UNCHANGED);
  if (pixels.empty()) refuse(kDamaged);
  return std::make_unique<DecodedPhoto>(std::move(pixels));
} catch (const cv::Exception& error) {
  if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
  const bool oversized = error.err.find("CV_IO_MAX_IMAGE") != std::string::npos;
  refuse(oversized ? fmt::format("It has over {} million pixels", data::kMaxImagePixels / 1'000'000) : kDamaged);
}

}  // namespace andon::neural
