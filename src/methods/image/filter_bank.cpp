// Features that need no weights: colour, edges and spots at several scales, for each patch and for its surroundings.
#include <algorithm>
#include <array>
#include <cmath>

#include "methods/image/image_method.hpp"

namespace andon::methods::filter_bank {
namespace {

constexpr std::size_t kPatch = 8;
constexpr std::array kScales{0.8, 1.6, 3.2};  // in pixels
constexpr std::size_t kColours = 3;
constexpr std::size_t kPerScale = 4;  // the mean and the peak slope, the brightest and the darkest spot
constexpr std::size_t kOwnChannels = kColours + kScales.size() * kPerScale;
constexpr float kPixelShare = 1.0F / (kPatch * kPatch);
constexpr float kTintWeight = 2;  // a stain changes the colour less than a shadow does the brightness

Picture add_colours(const Picture& picture, PatchGrid& grid) {
  Picture brightness(picture.width, picture.height);
  for (std::size_t y = 0; y < picture.height; ++y) {
    for (std::size_t x = 0; x < picture.width; ++x) {
      const float red = picture.at(x, y, 0);
      const float green = picture.at(x, y, 1);
      const float blue = picture.at(x, y, 2);
      const std::span<float> patch = grid.at(x / kPatch, y / kPatch);
      patch[0] += kPixelShare * (brightness.at(x, y) = (red + green + blue) / 3);
      patch[1] += kPixelShare * kTintWeight * (red - green);
      patch[2] += kPixelShare * kTintWeight * ((red + green) / 2 - blue);
    }
  }
  return brightness;
}

/// None of them depends on the direction, so a part may lie any way round.
void add_contrasts(const Picture& brightness, std::size_t scale, PatchGrid& grid) {
  const Picture fine = image_tools().blurred(brightness, kScales[scale]);
  const Picture coarse = image_tools().blurred(brightness, 2 * kScales[scale]);
  for (std::size_t y = 0; y < fine.height; ++y) {
    for (std::size_t x = 0; x < fine.width; ++x) {
      const float across = fine.at(std::min(x + 1, fine.width - 1), y) - fine.at(std::max<std::size_t>(x, 1) - 1, y);
      const float down = fine.at(x, std::min(y + 1, fine.height - 1)) - fine.at(x, std::max<std::size_t>(y, 1) - 1);
      const float slope = static_cast<float>(kScales[scale]) * std::sqrt(across * across + down * down);
      const float spot = 4 * (fine.at(x, y) - coarse.at(x, y));
      const std::span<float> patch = grid.at(x / kPatch, y / kPatch).subspan(kColours + scale * kPerScale);
      patch[0] += 2 * kPixelShare * slope;
      patch[1] = std::max(patch[1], slope);
      patch[2] = std::max(patch[2], spot);
      patch[3] = std::max(patch[3], -spot);
    }
  }
}

PatchGrid extract(const Picture& picture, const Backbone* /*backbone*/, const Params& /*params*/) {
  PatchGrid own(picture.width / kPatch, picture.height / kPatch, kOwnChannels);
  const Picture brightness = add_colours(picture, own);
  for (std::size_t scale = 0; scale < kScales.size(); ++scale) add_contrasts(brightness, scale, own);
  const PatchGrid near = smoothed(own);
  return stacked(std::array{own, near, smoothed(smoothed(near))});
}

constexpr ImageFeatures kFeatures{.unit = kPatch,
                                  .patch_side = [](const Params&) { return kPatch; },
                                  .channels = [](const Params&) { return 3 * kOwnChannels; },
                                  .multiply_adds = [](double pixels, const Params&) { return 3000 * pixels; },
                                  .extract = extract};

}  // namespace

Method filter_bank() {
  return {.name = "filter_bank",
          .role = Role::features,
          .summary = "Colour, edges and spots; needs no weights, and misses subtler defects.",
          .needs = 0,
          .params = {size_param(256), kTile},
          .image_features = &kFeatures};
}

}  // namespace andon::methods::filter_bank
