#include "tasks/images/focus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr std::size_t kMaskSide = 640;
constexpr float kFaintestMark = 0.02F;  // of the mask's brightest pixel; JPEG's ripples stay under it once reduced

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
  const auto shown = static_cast<double>(std::max<std::ptrdiff_t>(1, std::ranges::count(hidden.values, 0.0F)));
  std::vector<double> means(picture.channels);
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    if (hidden.values[i / picture.channels] == 0) means[i % picture.channels] += picture.values[i] / shown;
  }
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    if (hidden.values[i / picture.channels] != 0) picture.values[i] = static_cast<float>(means[i % picture.channels]);
  }
}

FocusedPhoto::FocusedPhoto(const Focus& focus, const Photo& whole) : focus_(focus), whole_(whole) {
  if (const auto frame = focus.framing ? focus.framing->frame_in(whole) : std::nullopt) framed_.emplace(whole, *frame);
}

PatchGrid FocusedPhoto::patches(const Extractor& extractor, Exposure exposure, const Warp& warp,
                                const Retouch& drawn) const {
  const auto retouch = [&](Picture& picture) {
    if (drawn) drawn(picture);
    focus_.hide(picture);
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
  const float level = kFaintestMark * std::ranges::max(drawn.values);
  focus.mask = {drawn.width, drawn.height};
  for (std::size_t i = 0; i < drawn.values.size(); ++i) {
    if (drawn.values[i] > level) focus.mask.values[i / 3] = 1;
  }
  const auto [least, most] = std::ranges::minmax(focus.mask.values);
  if (least == most) {
    throw Error(ErrorCode::bad_data,
                fmt::format("The mask {} leaves out {}", *options.mask, most == 0 ? "nothing" : "the whole image"),
                "Paint the regions to ignore white, and the rest black");
  }
  return focus;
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
              "Paint the mask over a copy of a good image");
}

}  // namespace andon
