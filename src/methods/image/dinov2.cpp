// DINOv2's patch tokens (Oquab et al., 2023), as the mean of several blocks' outputs, each at a length of 1.
#include <algorithm>
#include <array>

#include "methods/image/image_method.hpp"

namespace andon::methods::dinov2 {
namespace {

constexpr std::size_t kPatch = 14;
constexpr std::size_t kWidth = 384;
constexpr Param<int> kFirst{"first_layer", 3, 1, 12,
                            "The first of the twelve blocks that is used. Early ones see texture, late ones meaning."};
constexpr Param<int> kLayers{"layers", 10, 1, 12, "How many blocks are averaged from there on."};
constexpr Param<int> kEarly{"early_layers", 0, 0, 4,
                            "So many blocks from the second on join the mean, for colour and fine texture."};
constexpr Param<double> kAround{"around", 0, 0, 4, "The weight of the mean of 3 by 3 patches, which is added to each."};
constexpr std::size_t kFirstEarly = 2;

std::size_t last_of(const Params& params) { return std::min(12, params[kFirst] + params[kLayers] - 1); }

PatchGrid extract(const Picture& picture, const Backbone* backbone, const Params& params) {
  const std::size_t first = params[kFirst];
  const std::size_t from = params[kEarly] > 0 ? std::min(first, kFirstEarly) : first;
  std::vector<PatchGrid> blocks = backbone->layers(picture, from, last_of(params));
  PatchGrid mean(blocks[0].width, blocks[0].height, kWidth);
  const std::span<float> sums = mean.patches.values();
  for (std::size_t number = from; number <= last_of(params); ++number) {
    if (number < first && number >= kFirstEarly + params[kEarly]) continue;
    Matrix& block = blocks[number - from].patches;
    normalise_rows(block);
    std::ranges::transform(sums, block.values(), sums.begin(), std::plus{});
  }
  normalise_rows(mean.patches);
  if (params[kAround] == 0) return mean;
  const auto weight = static_cast<float>(params[kAround]);
  std::ranges::transform(sums, smoothed(mean).patches.values(), sums.begin(),
                         [weight](float own, float around) { return own + weight * around; });
  normalise_rows(mean.patches);
  return mean;
}

double multiply_adds(double pixels, const Params& params) {
  const double tokens = pixels / (kPatch * kPatch);
  return static_cast<double>(last_of(params)) * tokens * kWidth * (12 * kWidth + 2 * tokens);
}

/// Blocks 2, 3 and 8 to 10 find defects better than 3 to 12 do, and spare the last two.
constexpr std::array<std::pair<std::string_view, double>, 6> kDrafted{{{size_param(0).name, 392},
                                                                       {kFirst.name, 8},
                                                                       {kLayers.name, 3},
                                                                       {kEarly.name, 2},
                                                                       {kAround.name, 0.5},
                                                                       {kIntegers.name, 1}}};

constexpr ImageFeatures kFeatures{.repository = "facebook/dinov2-small",
                                  .architecture = Architecture::dinov2_small,
                                  .unit = kPatch,
                                  .patch_side = [](const Params&) { return kPatch; },
                                  .channels = [](const Params&) { return kWidth; },
                                  .multiply_adds = multiply_adds,
                                  .extract = extract,
                                  .drafted = kDrafted};

}  // namespace

Method dinov2_small() {
  return {.name = "dinov2_small",
          .aliases = {"dinov2", "dinov2-small"},
          .role = Role::features,
          .summary = "Self-supervised transformer features; the most accurate, also from few images.",
          .needs = 0,
          .params = {size_param(448), kTile, kFirst, kLayers, kEarly, kAround, kIntegers},
          .image_features = &kFeatures};
}

}  // namespace andon::methods::dinov2
