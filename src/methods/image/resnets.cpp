// PatchCore's features (Roth et al., 2022): the middle stages of a ResNet, each averaged over three by three cells.
#include <algorithm>

#include "methods/image/image_method.hpp"

namespace andon::methods::resnets {
namespace {

constexpr Param<int> kFirst{"first_layer", 2, 1, 4,
                            "The first of the four stages that is used; it sets the patches' size."};
constexpr Param<int> kLayers{"layers", 2, 1, 4, "How many stages are used from there on."};

std::size_t last_of(const Params& params) { return std::min(4, params[kFirst] + params[kLayers] - 1); }

template <std::size_t kFirstStageChannels>
std::size_t channels(const Params& params) {
  return (kFirstStageChannels << last_of(params)) - (kFirstStageChannels << (params[kFirst] - 1));
}

template <int kPerPixelAndStage>
double multiply_adds(double pixels, const Params& params) {
  return pixels * kPerPixelAndStage * static_cast<double>(last_of(params));
}

PatchGrid extract(const Picture& picture, const Backbone* backbone, const Params& params) {
  std::vector<PatchGrid> stages = backbone->layers(picture, params[kFirst], last_of(params));
  for (PatchGrid& stage : stages) stage = smoothed(stage);
  return stacked(stages);
}

std::size_t patch_side(const Params& params) { return std::size_t{2} << params[kFirst]; }

Method resnet(std::string_view name, std::vector<std::string_view> aliases, std::string_view summary,
              const ImageFeatures& features) {
  return {.name = name,
          .aliases = std::move(aliases),
          .role = Role::features,
          .summary = summary,
          .needs = 0,
          .params = {size_param(256), kTile, kFirst, kLayers},
          .image_features = &features};
}

}  // namespace

Method resnet18() {
  static constexpr ImageFeatures kFeatures{
      "timm/resnet18.a1_in1k", Architecture::resnet18, 32, patch_side, channels<64>, multiply_adds<9'500>, extract};
  return resnet("resnet18", {}, "The quickest pretrained features.", kFeatures);
}

Method resnet50() {
  static constexpr ImageFeatures kFeatures{"timm/resnet50.a1_in1k", Architecture::resnet50, 32,     patch_side,
                                           channels<256>,           multiply_adds<22'000>,  extract};
  return resnet("resnet50", {}, "Pretrained convolutional features.", kFeatures);
}

Method wide_resnet50() {
  static constexpr ImageFeatures kFeatures{"timm/wide_resnet50_2.racm_in1k",
                                           Architecture::wide_resnet50,
                                           32,
                                           patch_side,
                                           channels<256>,
                                           multiply_adds<60'000>,
                                           extract};
  return resnet("wide_resnet50", {"wide_resnet50_2"}, "The features of the PatchCore paper.", kFeatures);
}

}  // namespace andon::methods::resnets
