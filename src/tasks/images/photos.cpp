#include "tasks/images/photos.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/hash.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kShownSide = 340;  // pixels, so that 24 rows of three stay under the report's limit
constexpr int kQuality = 82;
constexpr float kFaintest = 0.55F;  // the heat from which the overlay shows

}  // namespace

std::optional<Picture> shown(const ImageFile& file, std::optional<Exposure> exposure) {
  const PhotoFile read = read_photo(file.path);
  if (!read.photo) return {};
  return fitted(*read.photo, kShownSide, exposure ? *exposure : exposure_of(*read.photo));
}

Picture overlaid(Picture picture, const Picture& coarse_heat) {
  const Picture heat = image_tools().resized(coarse_heat, picture.width, picture.height);
  const float hottest = std::max(2.0F, std::ranges::max(heat.values));
  const float faintest = std::max(kFaintest, hottest / 4);
  for (std::size_t pixel = 0; pixel < heat.values.size(); ++pixel) {
    const std::span<float> rgb = std::span(picture.values).subspan(3 * pixel, 3);
    const float warmth = std::clamp((heat.values[pixel] - faintest) / (hottest - faintest), 0.0F, 1.0F);
    const float opacity = 0.7F * std::min(1.0F, 3 * warmth);
    const float grey = 0.85F * (rgb[0] + rgb[1] + rgb[2]) / 3;
    const std::array tint{1.0F, 1 - warmth, 0.0F};
    for (std::size_t c = 0; c < 3; ++c) rgb[c] = std::lerp(grey, tint[c], opacity);
  }
  return picture;
}

Html outlines(std::span<const Defect> defects, const PhotoFormat& format) {
  const auto share = [](std::size_t part, std::size_t whole) {
    return fmt::format("{:.2f}", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
  };
  const auto [width, height, bits, colour] = format;
  Html boxes;
  for (const auto& [box, heat] : defects) {
    boxes += html(R"(<i style="left:{}%;top:{}%;width:{}%;height:{}%"></i>)", share(box.x, width), share(box.y, height),
                  share(box.width, width), share(box.height, height));
  }
  return boxes;
}

Html jpeg_photo(std::string_view jpeg, const std::string& caption, const Html& marks) {
  return html(
      R"(<div><span class="photo"><img src="data:image/jpeg;base64,{}" alt="{}">{}</span><small>{}</small></div>)",
      Html::trusted(base64(jpeg)), caption, marks, caption);
}

Html photo(const std::optional<Picture>& picture, const std::string& caption, const Html& marks) {
  return picture ? jpeg_photo(image_tools().jpeg(*picture, kQuality), caption, marks) : Html();
}

}  // namespace andon::report
