#include "tasks/images/framing.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "numeric/statistics.hpp"
#include "tasks/images/focus.hpp"

namespace andon {
namespace {

constexpr double kOutlineSide = 160;
constexpr double kEdgeBlur = 1.5;        // pixels at that size; shadows and uneven light are smoother
constexpr float kOverNoise = 3;          // an edge is so many times the backdrop's usual one
constexpr float kFaintestEdge = 0.003F;  // these three are shares of the picture's range
constexpr float kPlainEdge = 0.02F;
constexpr float kPlainLevel = 0.5F;  // from the backdrop's, at which even a smooth mark counts
constexpr double kLengthTolerance = 1.03;
constexpr double kBreadthTolerance = 1.08;
constexpr double kLargestSpeck = 0.02;  // of the edges of the part
constexpr double kFrameMargin = 0.015;
constexpr double kLeastElongation = 2;
constexpr double kMostAgreement = 0.9;  // of the angles, where 1 means that all are equal
constexpr double kMostFramed = 0.5;     // of the image

using Point = std::complex<double>;

double side_of(const PhotoFormat& format) { return std::sqrt(static_cast<double>(format.width * format.height)); }

std::size_t scaled(double length, double scale) { return std::max<std::size_t>(1, std::lround(scale * length)); }
std::size_t scaled(std::size_t length, double scale) { return scaled(static_cast<double>(length), scale); }

TurnedBox scaled(const TurnedBox& box, double scale) {
  return {scale * box.x, scale * box.y, scale * box.width, scale * box.height, box.radians};
}

float median_of(const Picture& picture, std::size_t channel) {
  std::vector<double> values(picture.width * picture.height);
  for (std::size_t p = 0; p < values.size(); ++p) values[p] = picture.values[p * picture.channels + channel];
  return static_cast<float>(quantile(values, 0.5));
}

Picture edges_in(const Picture& picture, float range, const Focus& focus) {
  const Picture around = image_tools().blurred(picture, kEdgeBlur);
  const std::array backdrop{median_of(around, 0), median_of(around, 1), median_of(around, 2)};
  const Picture ignored = focus.ignored(picture.width, picture.height, 4 * kEdgeBlur);
  Picture edges(picture.width, picture.height);
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    if (ignored.values[i / 3] != 0) continue;
    const float level =
        std::abs(around.values[i] - backdrop.at(i % 3)) > kPlainLevel * range ? 2 * kPlainEdge * range : 0;
    edges.values[i / 3] = std::max({edges.values[i / 3], std::abs(picture.values[i] - around.values[i]), level});
  }
  return image_tools().blurred(edges, kEdgeBlur);
}

/// A faint piece counts if it touches the rest, since a region is weighed as a whole.
std::vector<Point> points_of_part(const Photo& photo, const Focus& focus) {
  const PhotoFormat format = photo.format();
  const double side = side_of(format);
  Picture picture =
      photo.resized(scaled(format.width, kOutlineSide / side), scaled(format.height, kOutlineSide / side));
  focus.hide(picture);
  const auto [darkest, brightest] = std::ranges::minmax(picture.values);
  const float range = std::max(brightest - darkest, 1e-3F * std::abs(brightest));
  const Picture edges = edges_in(picture, range, focus);
  const Regions regions = image_tools().regions_above(
      edges, std::clamp(kOverNoise * median_of(edges, 0), kFaintestEdge * range, kPlainEdge * range));
  std::vector<double> weights(regions.areas.size() + 1);
  for (std::size_t p = 0; p < edges.values.size(); ++p) weights[regions.of_pixel[p]] += edges.values[p];
  weights[0] = 0;
  const double speck = kLargestSpeck * std::ranges::max(weights);

  const double across = static_cast<double>(format.width) / side / static_cast<double>(edges.width);
  const double down = static_cast<double>(format.height) / side / static_cast<double>(edges.height);
  std::vector<Point> points;
  for (std::size_t y = 0; y < edges.height; ++y) {
    for (std::size_t x = 0; x < edges.width; ++x) {
      if (weights[regions.of_pixel[y * edges.width + x]] > speck)
        points.emplace_back(across * (static_cast<double>(x) + 0.5), down * (static_cast<double>(y) + 0.5));
    }
  }
  return points;
}

}  // namespace

std::optional<TurnedBox> outline_in(const Photo& photo, const Focus& focus) {
  const std::vector<Point> points = points_of_part(photo, focus);
  if (points.empty()) return {};
  Point centre;
  for (const Point point : points) centre += point / static_cast<double>(points.size());
  Point squares;
  for (const Point point : points) squares += (point - centre) * (point - centre);
  Point axis = std::polar(1.0, std::arg(squares) / 2);
  double skew = 0;
  for (const Point point : points) skew += std::pow(((point - centre) / axis).real(), 3);
  if (skew < 0) axis = -axis;

  Point least(HUGE_VAL, HUGE_VAL);
  Point most = -least;
  for (const Point point : points) {
    const Point along = (point - centre) / axis;
    least = {std::min(least.real(), along.real()), std::min(least.imag(), along.imag())};
    most = {std::max(most.real(), along.real()), std::max(most.imag(), along.imag())};
  }
  const Point middle = centre + axis * (least + most) / 2.0;
  return TurnedBox{middle.real(), middle.imag(), (most - least).real(), (most - least).imag(), std::arg(axis)};
}

TurnedBox Framing::frame_of(const TurnedBox& outline, const PhotoFormat& format) const {
  return scaled(
      {outline.x, outline.y, std::max(width, outline.width), std::max(height, outline.height), outline.radians},
      side_of(format));
}

bool Framing::is_odd(const TurnedBox& outline) const {
  const auto is_outside = [](double size, const std::array<double, 2>& good, double tolerance) {
    return size * tolerance + 1 / kOutlineSide < good[0] || size > good[1] * tolerance + 1 / kOutlineSide;
  };
  return is_outside(outline.width, lengths, kLengthTolerance) ||
         is_outside(outline.height, breadths, kBreadthTolerance);
}

void Framing::save(Writer out) const {
  out.number("width", width);
  out.number("height", height);
  out.array("lengths", lengths);
  out.array("breadths", breadths);
}

Framing Framing::load(const Reader& in) {
  Framing framing{in.number("width"), in.number("height")};
  std::ranges::copy(in.array<double>("lengths", 2), framing.lengths.begin());
  std::ranges::copy(in.array<double>("breadths", 2), framing.breadths.begin());
  Reader::require(
      framing.height >= kFrameMargin && framing.width > framing.height && framing.width * framing.height <= 1, "width");
  return framing;
}

std::optional<Framing> framing_for(std::span<const std::optional<TurnedBox>> outlines) {
  std::vector<double> widths;
  std::vector<double> heights;
  Point directions;
  for (const std::optional<TurnedBox>& outline : outlines) {
    if (!outline) return {};
    widths.push_back(outline->width);
    heights.push_back(outline->height);
    directions += std::polar(1 / static_cast<double>(outlines.size()), 2 * outline->radians);
  }
  if (std::abs(directions) > kMostAgreement) return {};
  const Framing framing{quantile(widths, 0.75) + 2 * kFrameMargin,
                        quantile(heights, 0.75) + 2 * kFrameMargin,
                        {std::ranges::min(widths), std::ranges::max(widths)},
                        {std::ranges::min(heights), std::ranges::max(heights)}};
  if (framing.width < kLeastElongation * framing.height || framing.width * framing.height > kMostFramed) return {};
  return framing;
}

PhotoFormat FramedPhoto::format() const {
  return {scaled(frame_.width, 1), scaled(frame_.height, 1), whole_.format().bits, whole_.format().colour};
}

Picture FramedPhoto::part(const Box& box, std::size_t width, std::size_t height) const {
  const Point size(static_cast<double>(box.width), static_cast<double>(box.height));
  const Point offset =
      Point(static_cast<double>(box.x), static_cast<double>(box.y)) + (size - Point(frame_.width, frame_.height)) / 2.0;
  const Point centre = Point(frame_.x, frame_.y) + offset * std::polar(1.0, frame_.radians);
  // Turning does not average, so a large photo is first reduced.
  const double scale = std::min(1.0, static_cast<double>(width) / size.real());
  const PhotoFormat whole = whole_.format();
  Picture picture = whole_.resized(scaled(whole.width, scale), scaled(whole.height, scale));
  focus_.hide(picture);
  return image_tools().within(
      picture, scaled({centre.real(), centre.imag(), size.real(), size.imag(), frame_.radians}, scale), width, height);
}

Picture FramedPhoto::over_whole(const Picture& map) const {
  constexpr double kMostSide = 192;
  const PhotoFormat whole = whole_.format();
  // The new cells are half as large, so that turning loses no peak.
  const double scale = std::min(2 * static_cast<double>(map.width) / frame_.width, kMostSide / side_of(whole));
  return image_tools().placed(map, scaled(frame_, scale), scaled(whole.width, scale), scaled(whole.height, scale));
}

}  // namespace andon
