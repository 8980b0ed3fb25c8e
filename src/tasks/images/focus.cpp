#include "tasks/images/focus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr std::size_t kMaskSide = 640;
constexpr float kFaintestMark = 0.02F;  // of the mask's brightest pixel; JPEG's ripples stay under it once reduced
constexpr float kFullMark = 0.8F;
constexpr double kMostGreys = 0.04;  // of its pixels, as along soft edges
constexpr double kMostHidden = 0.75;
constexpr const char* kMaskRemedy = "Paint the regions to ignore white, and all the rest black";

std::unique_ptr<const Photo> mask_in(const std::string& path) {
  PhotoFile file = read_photo(path);
  if (file.photo) return std::move(file.photo);
  throw Error(ErrorCode::bad_data, fmt::format("The mask {} cannot be read. {}", path, file.fault),
              "Give a PNG, JPEG, TIFF or BMP image");
}

/// Lowers each peak until it joins a region that is `extent` long, by union-find (Meijster and Wilkinson, 2002).
void level_peaks(std::span<float> values, std::size_t width, std::size_t extent) {
  struct Region {
    std::size_t parent = SIZE_MAX;  // while the pixel is not reached
    std::size_t left, top, right, bottom;
    bool is_long = false;
  };
  std::vector<std::pair<float, std::size_t>> order(values.size());
  for (std::size_t p = 0; p < order.size(); ++p) order[p] = {values[p], p};
  std::ranges::sort(order, std::greater{});
  std::vector<Region> regions(values.size());
  const auto root_of = [&](std::size_t p) {
    while (regions[p].parent != p) p = regions[p].parent = regions[regions[p].parent].parent;
    return p;
  };
  const std::size_t height = values.size() / width;
  for (const auto& [value, p] : order) {
    const std::size_t x = p % width;
    const std::size_t y = p / width;
    Region& own = regions[p] = {p, x, y, x, y};
    for (std::size_t v = y - std::min<std::size_t>(y, 1); v < std::min(y + 2, height); ++v) {
      for (std::size_t u = x - std::min<std::size_t>(x, 1); u < std::min(x + 2, width); ++u) {
        if (regions[v * width + u].parent == SIZE_MAX) continue;
        Region& other = regions[root_of(v * width + u)];
        own.is_long |= other.is_long;
        if (other.is_long) continue;
        other.parent = p;
        own = {p,
               std::min(own.left, other.left),
               std::min(own.top, other.top),
               std::max(own.right, other.right),
               std::max(own.bottom, other.bottom),
               own.is_long};
      }
    }
    own.is_long |= std::max(own.right - own.left, own.bottom - own.top) + 1 >= extent;
  }
  for (std::size_t p = 0; p < values.size(); ++p) values[p] = values[root_of(p)];
}

}  // namespace

void despeckle(Picture& picture, std::size_t extent) {
  std::vector<float> plane(picture.width * picture.height);
  for (std::size_t channel = 0; channel < picture.channels && extent > 1; ++channel) {
    for (std::size_t p = 0; p < plane.size(); ++p) plane[p] = picture.values[p * picture.channels + channel];
    level_peaks(plane, picture.width, extent);
    std::ranges::transform(plane, plane.begin(), std::negate{});
    level_peaks(plane, picture.width, extent);
    for (std::size_t p = 0; p < plane.size(); ++p) picture.values[p * picture.channels + channel] = -plane[p];
  }
}

Picture Focus::ignored(std::size_t width, std::size_t height, double margin) const {
  if (mask.values.empty()) return {width, height};
  // A blur reaches four deviations. It adds the two pixels over which scaling smears what lies under the mask.
  const double pixel = std::max(1.0, static_cast<double>(mask.width) / static_cast<double>(width));
  return image_tools().resized(image_tools().blurred(mask, pixel * (margin + 2) / 4), width, height);
}

void Focus::hide(Picture& picture) const {
  if (mask.values.empty()) return;
  const Picture hidden = ignored(picture.width, picture.height);
  std::vector<double> shown;
  for (std::size_t channel = 0; channel < picture.channels; ++channel) {
    shown.clear();
    for (std::size_t p = 0; p < hidden.values.size(); ++p) {
      if (hidden.values[p] == 0) shown.push_back(picture.values[p * picture.channels + channel]);
    }
    const auto paint = static_cast<float>(shown.empty() ? 0 : quantile(shown, 0.5));
    for (std::size_t p = 0; p < hidden.values.size(); ++p) {
      if (hidden.values[p] != 0) picture.values[p * picture.channels + channel] = paint;
    }
  }
}

FocusedPhoto::FocusedPhoto(const Focus& focus, const Photo& whole) : focus_(focus), whole_(whole) {
  if (!focus.framing) return;
  const std::optional<TurnedBox> outline = outline_in(whole, focus);
  has_odd_size_ = !outline || focus.framing->is_odd(*outline);
  if (outline) framed_.emplace(whole, focus, focus.framing->frame_of(*outline, whole.format()));
}

PatchGrid FocusedPhoto::patches(const Extractor& extractor, Exposure exposure, const Warp& warp,
                                const Retouch& drawn) const {
  const auto retouch = [&](Picture& picture) {
    if (drawn) drawn(picture);
    if (!framed_) focus_.hide(picture);
    const double scale = static_cast<double>(picture.width) / static_cast<double>(shown().format().width);
    despeckle(picture, static_cast<std::size_t>(focus_.least_defect * scale));
  };
  return extractor(shown(), exposure, retouch, warp);
}

Picture FocusedPhoto::over_whole(Picture map) const { return framed_ ? framed_->over_whole(map) : std::move(map); }

void Focus::save(Writer out) const {
  out.number("least_defect", least_defect);
  out.count("width", mask.width);
  out.array("mask", std::vector<std::uint8_t>(mask.values.begin(), mask.values.end()));
  if (framing) framing->save(out.child("framing"));
}

Focus Focus::load(const Reader& in) {
  Focus focus{.least_defect = in.number("least_defect")};
  Reader::require(focus.least_defect >= 0 && focus.least_defect < 1e9, "least_defect");
  if (in.has("framing")) focus.framing = Framing::load(in.child("framing"));
  const std::vector<std::uint8_t> marks = in.array<std::uint8_t>("mask");
  const std::size_t width = in.count("width", kMaskSide);
  if (marks.empty()) return focus;
  Reader::require(width > 0 && marks.size() % width == 0, "mask");
  focus.mask = {width, marks.size() / width};
  std::ranges::copy(marks, focus.mask.values.begin());
  return focus;
}

Focus focus_of(const PictureOptions& options) {
  Focus focus{.least_defect = options.least_defect.value_or(0)};
  if (!options.mask) return focus;
  const std::unique_ptr<const Photo> photo = mask_in(*options.mask);
  const Picture drawn =
      fitted(*photo, std::min(kMaskSide, std::max(photo->format().width, photo->format().height)), {});
  const float brightest = std::ranges::max(drawn.values);
  focus.mask = {drawn.width, drawn.height};
  double greys = 0;
  for (std::size_t p = 0; p < focus.mask.values.size(); ++p) {
    const float mark = std::ranges::max(std::span(drawn.values).subspan(3 * p, 3));
    focus.mask.values[p] = mark > kFaintestMark * brightest ? 1 : 0;
    greys += focus.mask.values[p] != 0 && mark < kFullMark * brightest ? 1 : 0;
  }
  if (greys > kMostGreys * static_cast<double>(focus.mask.values.size())) {
    throw Error(ErrorCode::bad_data, fmt::format("The mask {} is not plain black and white", *options.mask),
                kMaskRemedy);
  }
  const auto [least, most] = std::ranges::minmax(focus.mask.values);
  if (least == most) {
    throw Error(ErrorCode::bad_data,
                fmt::format("The mask {} leaves out {}", *options.mask, most == 0 ? "nothing" : "the whole image"),
                kMaskRemedy);
  }
  return focus;
}

void warn_of_hidden_part(const Focus& focus, const Photo& good, const std::string& mask, const Context& ctx) {
  constexpr std::size_t kSide = 128;
  const Picture picture = good.resized(kSide, kSide);
  const Picture around = image_tools().blurred(picture, 2);
  const Picture hidden = focus.ignored(kSide, kSide);
  double detail = 0;
  double lost = 0;
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const double squared = std::pow(picture.values[i] - around.values[i], 2);
    detail += squared;
    lost += hidden.values[i / 3] != 0 ? squared : 0;
  }
  if (lost <= kMostHidden * detail) return;
  ctx.warn(
      fmt::format("The mask {} hides {:.0f}% of a good image's detail, and no defect there is found. White is what "
                  "Andon ignores.",
                  mask, 100 * lost / detail));
}

void leave_out_mask(const PictureOptions& options, ImageSet& set) {
  if (!options.mask || set.files.size() < 2) return;
  std::error_code ignored;
  std::erase_if(set.files, [&](const ImageFile& file) { return equivalent(file.path, *options.mask, ignored); });
}

void require_fitting(const PictureOptions& options, const PhotoFormat& usual) {
  const double most = static_cast<double>(std::min(usual.width, usual.height)) / 4;
  if (const double least = options.least_defect.value_or(most);
      std::isnan(least) || (options.least_defect && least < 1) || least > most) {
    throw Error(ErrorCode::bad_usage, "--least-defect is out of range",
                fmt::format("Give 1 to {:.0f} pixels, which is a quarter of the good images' shorter side", most));
  }
  if (!options.mask) return;
  const PhotoFormat own = mask_in(*options.mask)->format();
  if (own.width == usual.width && own.height == usual.height) return;
  throw Error(ErrorCode::bad_data,
              fmt::format("The mask {} is {} by {} pixels, and the usual good image is {} by {}", *options.mask,
                          own.width, own.height, usual.width, usual.height),
              "Start from a black image of that size, and paint the regions to ignore white");
}

}  // namespace andon
