// CLIP's ViT-B/32 for images (Radford et al., 2021), with the names that Hugging Face's transformers gives it.
// The GELU is exact, as LAION trained it. OpenAI's weights have the same names, but need a sigmoid in its place.
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>
#include <fmt/core.h>

#include "parts.hpp"
#include "transformer.hpp"
#include "vision_block.hpp"

namespace andon::neural {
namespace {

constexpr std::int64_t kClipPatch = 32;
constexpr std::int64_t kSide = kClipSide / kClipPatch;
constexpr std::int64_t kClipWidth = 768;
constexpr std::int64_t kClipHeads = 12;
constexpr int kClipBlocks = 12;
constexpr std::int64_t kEmbedding = 512;
constexpr double kClipEpsilon = 1e-5;
constexpr Colours kClipColours{.means = {0.48145466F, 0.4578275F, 0.40821073F},
                               .deviations = {0.26862954F, 0.26130258F, 0.27577711F}};

Linear without_bias(const Checkpoint& weights, const std::string& name, at::IntArrayRef shape) {
  return {weights(name + ".weight", shape).flatten(1), at::zeros({shape[0]}, weights.device()), weights.products()};
}

VisionBlock clip_block(const Checkpoint& weights, const std::string& name) {
  return {.heads = kClipHeads,
          .products = weights.products(),
          .before_attention = Norm(weights, name + "layer_norm1", kClipWidth, kClipEpsilon),
          .query = linear(weights, name + "self_attn.q_proj", kClipWidth, kClipWidth),
          .key = linear(weights, name + "self_attn.k_proj", kClipWidth, kClipWidth),
          .value = linear(weights, name + "self_attn.v_proj", kClipWidth, kClipWidth),
          .merge = linear(weights, name + "self_attn.out_proj", kClipWidth, kClipWidth),
          .before_widening = Norm(weights, name + "layer_norm2", kClipWidth, kClipEpsilon),
          .widen = linear(weights, name + "mlp.fc1", kClipWidth, 4 * kClipWidth),
          .narrow = linear(weights, name + "mlp.fc2", 4 * kClipWidth, kClipWidth)};
}

class Clip final : public ImageEncoder {
 public:
  explicit Clip(const Checkpoint& weights)
      : embed_(
            without_bias(weights, "vision_model.embeddings.patch_embedding", {kClipWidth, 3, kClipPatch, kClipPatch})),
        class_token_(weights("vision_model.embeddings.class_embedding", {kClipWidth}).unsqueeze(0)),
        places_(weights("vision_model.embeddings.position_embedding.weight", {1 + kSide * kSide, kClipWidth})),
        before_blocks_(weights, "vision_model.pre_layrnorm", kClipWidth, kClipEpsilon),  // so spelt in every checkpoint
        after_blocks_(weights, "vision_model.post_layernorm", kClipWidth, kClipEpsilon),
        project_(without_bias(weights, "visual_projection", {kEmbedding, kClipWidth})) {
    for (int index = 0; index < kClipBlocks; ++index)
      blocks_.push_back(clip_block(weights, fmt::format("vision_model.encoder.layers.{}.", index)));
  }

  std::vector<float> embed(const Picture& picture) const override {
    const c10::InferenceMode inference;
    const at::Tensor patches = input_of(picture, places_.device(), kClipColours)
                                   .reshape({3, kSide, kClipPatch, kSide, kClipPatch})
                                   .permute({1, 3, 0, 2, 4})
                                   .reshape({kSide * kSide, -1});
    at::Tensor tokens = before_blocks_(at::cat({class_token_, embed_(patches.contiguous())}).add_(places_));
    for (const VisionBlock& block : blocks_) block.update(tokens);
    const at::Tensor projected = project_(after_blocks_(tokens.slice(0, 0, 1)));
    const at::Tensor unit = projected.div(projected.norm()).cpu();
    return {unit.data_ptr<float>(), unit.data_ptr<float>() + kEmbedding};
  }

 private:
  Linear embed_;
  at::Tensor class_token_;
  at::Tensor places_;
  Norm before_blocks_;
  std::vector<VisionBlock> blocks_;
  Norm after_blocks_;
  Linear project_;
};

}  // namespace

std::unique_ptr<const ImageEncoder> load_clip(const Weights& weights, const NeuralOptions& options) {
  return std::make_unique<Clip>(Checkpoint(weights.path, options));
}

}  // namespace andon::neural
