// DINOv2's small vision transformer (Oquab et al., 2023), with the names that Hugging Face's transformers gives it.
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <c10/core/InferenceMode.h>
#include <fmt/core.h>

#include <mutex>

#include "transformer.hpp"
#include "vision_block.hpp"

namespace andon::neural {
namespace {

constexpr std::int64_t kDinoPatch = 14;
constexpr std::int64_t kDinoWidth = 384;
constexpr std::int64_t kDinoHeads = 6;
constexpr std::int64_t kDinoBlocks = 12;
constexpr std::int64_t kTrainedSide = 37;  // in patches
constexpr double kDinoEpsilon = 1e-6;

VisionBlock dino_block(const Checkpoint& weights, const std::string& name) {
  return {
      .heads = kDinoHeads,
      .products = weights.products(),
      .before_attention = Norm(weights, name + "norm1", kDinoWidth, kDinoEpsilon),
      .query = linear(weights, name + "attention.attention.query", kDinoWidth, kDinoWidth),
      .key = linear(weights, name + "attention.attention.key", kDinoWidth, kDinoWidth),
      .value = linear(weights, name + "attention.attention.value", kDinoWidth, kDinoWidth),
      .merge = linear(weights, name + "attention.output.dense", kDinoWidth, kDinoWidth, name + "layer_scale1.lambda1"),
      .before_widening = Norm(weights, name + "norm2", kDinoWidth, kDinoEpsilon),
      .widen = linear(weights, name + "mlp.fc1", kDinoWidth, 4 * kDinoWidth),
      .narrow = linear(weights, name + "mlp.fc2", 4 * kDinoWidth, kDinoWidth, name + "layer_scale2.lambda1")};
}

class Dinov2 final : public Backbone {
 public:
  explicit Dinov2(const Checkpoint& weights)
      : device_(weights.device()),
        embed_(weights("embeddings.patch_embeddings.projection.weight", {kDinoWidth, 3, kDinoPatch, kDinoPatch})
                   .view({kDinoWidth, -1}),
               weights("embeddings.patch_embeddings.projection.bias", {kDinoWidth}), weights.products()) {
    const at::Tensor places =
        weights("embeddings.position_embeddings", {1, 1 + kTrainedSide * kTrainedSide, kDinoWidth})[0];
    class_token_ = weights("embeddings.cls_token", {1, 1, kDinoWidth})[0].add(places[0]);
    places_ = places.slice(0, 1).view({1, kTrainedSide, kTrainedSide, kDinoWidth}).permute({0, 3, 1, 2}).contiguous();
    for (int index = 0; index < kDinoBlocks; ++index)
      blocks_.push_back(dino_block(weights, fmt::format("encoder.layer.{}.", index)));
  }

  std::vector<PatchGrid> layers(const Picture& picture, std::size_t first, std::size_t last) const override {
    const c10::InferenceMode inference;
    const auto down = static_cast<std::int64_t>(picture.height) / kDinoPatch;
    const auto across = static_cast<std::int64_t>(picture.width) / kDinoPatch;
    const at::Tensor patches =
        input_of(picture, device_).reshape({3, down, kDinoPatch, across, kDinoPatch}).permute({1, 3, 0, 2, 4});
    at::Tensor tokens =
        at::cat({class_token_, embed_(patches.reshape({down * across, -1}).contiguous()).add_(places(down, across))});
    std::vector<PatchGrid> grids;
    for (std::size_t block = 1; block <= last; ++block) {
      blocks_.at(block - 1).update(tokens);
      if (block >= first) grids.push_back(grid_of(tokens.slice(0, 1).view({down, across, kDinoWidth})));
    }
    return grids;
  }

 private:
  /// A camera's images all have one size, so the last answer is kept.
  at::Tensor places(std::int64_t down, std::int64_t across) const {
    const std::scoped_lock lock(resizing_);
    if (!resized_.defined() || resized_.size(0) != down || resized_.size(1) != across) {
      resized_ = at::upsample_bicubic2d(places_, {down, across}, false)[0].permute({1, 2, 0}).contiguous();
    }
    return resized_.view({-1, kDinoWidth});
  }

  at::Device device_;
  Linear embed_;
  at::Tensor class_token_;
  at::Tensor places_;
  std::vector<VisionBlock> blocks_;
  mutable std::mutex resizing_;
  mutable at::Tensor resized_;
};

}  // namespace

std::shared_ptr<const Backbone> dinov2(const Checkpoint& weights) { return std::make_shared<Dinov2>(weights); }

}  // namespace andon::neural
