// SigLIP (Zhai et al., 2023) with patches of 16 pixels, by the names that Hugging Face's transformers gives it.
// The weights decide its width and depth.
#include <ATen/ops/gelu.h>
#include <c10/core/InferenceMode.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "core/error.hpp"
#include "core/file.hpp"
#include "parts.hpp"
#include "tokenizer/siglip_tokenizer.hpp"
#include "transformer.hpp"
#include "vision_block.hpp"

namespace andon::neural {
namespace {

constexpr std::int64_t kSiglipPatch = 16;
constexpr std::int64_t kPatchesAlong = kSiglipSide / kSiglipPatch;
constexpr std::int64_t kHeadWidth = 64;
constexpr std::int64_t kTextTokens = 64;  // it was trained with this padding, and reads the last place
constexpr double kSiglipEpsilon = 1e-6;
constexpr const char* kSiglipGelu = "tanh";
constexpr Colours kSiglipColours{.means = {0.5F, 0.5F, 0.5F}, .deviations = {0.5F, 0.5F, 0.5F}};
constexpr const char* kWordsName = "text_model.embeddings.token_embedding.weight";

std::unique_ptr<const SiglipTokenizer> load_tokenizer(const std::string& vocabulary, std::int64_t pieces) {
  Dl_info module{};
  dladdr(&kSiglipColours, &module);
  const auto path = std::filesystem::weakly_canonical(module.dli_fname).replace_filename("libandon_tokenizer.so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "andon_siglip_tokenizer");
  if (entry == nullptr) {
    throw Error(ErrorCode::unavailable, std::string("SigLIP's tokenizer cannot be loaded: ") + dlerror(),
                "Run `make` in Andon's source folder, or install the package andon-neural again");
  }
  std::unique_ptr<const SiglipTokenizer> tokenizer;
  const std::string bytes = read_file(vocabulary, kMostWeightBytes, ErrorCode::bad_model);
  reinterpret_cast<decltype(&andon_siglip_tokenizer)>(entry)(bytes, tokenizer);
  if (!tokenizer || tokenizer->pieces() != pieces) {
    throw Error(ErrorCode::bad_model, vocabulary + " is damaged, or the vocabulary of another model",
                "Delete that file, and get it again with `andon fetch siglip`");
  }
  return tokenizer;
}

std::vector<VisionBlock> siglip_blocks(const Checkpoint& weights, const std::string& tower, std::int64_t width) {
  const std::string layers = tower + ".encoder.layers.";
  const std::size_t depth = std::max<std::size_t>(weights.count(layers), 1);
  std::vector<VisionBlock> blocks;
  for (std::size_t index = 0; index < depth; ++index) {
    const std::string name = fmt::format("{}{}.", layers, index);
    blocks.push_back({.heads = width / kHeadWidth,
                      .products = weights.products(),
                      .before_attention = Norm(weights, name + "layer_norm1", width, kSiglipEpsilon),
                      .query = linear(weights, name + "self_attn.q_proj", width, width),
                      .key = linear(weights, name + "self_attn.k_proj", width, width),
                      .value = linear(weights, name + "self_attn.v_proj", width, width),
                      .merge = linear(weights, name + "self_attn.out_proj", width, width),
                      .before_widening = Norm(weights, name + "layer_norm2", width, kSiglipEpsilon),
                      .widen = linear(weights, name + "mlp.fc1", width, 4 * width),
                      .narrow = linear(weights, name + "mlp.fc2", 4 * width, width),
                      .gelu = kSiglipGelu});
  }
  return blocks;
}

/// A learnt query gathers the patches into one token.
class AttentionPool {
 public:
  AttentionPool(const Checkpoint& weights, const std::string& name, std::int64_t width)
      : query_(projection(weights, name, width, 0)(weights(name + "probe", {1, 1, width})[0])),
        key_(projection(weights, name, width, 1)),
        value_(projection(weights, name, width, 2)),
        merge_(linear(weights, name + "attention.out_proj", width, width)),
        before_widening_(weights, name + "layernorm", width, kSiglipEpsilon),
        widen_(linear(weights, name + "mlp.fc1", width, 4 * width)),
        narrow_(linear(weights, name + "mlp.fc2", 4 * width, width)) {}

  at::Tensor operator()(const at::Tensor& tokens) const {
    const at::Tensor token =
        merge_(attend(query_, key_(tokens), value_(tokens), query_.size(1) / kHeadWidth, Products::torch));
    return narrow_(at::gelu(widen_(before_widening_(token)), kSiglipGelu)).add_(token);
  }

 private:
  /// The query's, the key's and the value's are stored as one.
  static Linear projection(const Checkpoint& weights, const std::string& name, std::int64_t width, int third) {
    return {weights(name + "attention.in_proj_weight", {3 * width, width}).narrow(0, third * width, width),
            weights(name + "attention.in_proj_bias", {3 * width}).narrow(0, third * width, width), weights.products()};
  }

  at::Tensor query_;
  Linear key_;
  Linear value_;
  Linear merge_;
  Norm before_widening_;
  Linear widen_;
  Linear narrow_;
};

std::vector<float> unit_vector(const at::Tensor& token) {
  const at::Tensor unit = token.div(token.norm()).cpu();
  return {unit.data_ptr<float>(), unit.data_ptr<float>() + unit.numel()};
}

class Siglip final : public TextImageEncoder {
 public:
  Siglip(const Checkpoint& weights, const std::string& vocabulary, std::int64_t width)
      : tokenizer_(load_tokenizer(vocabulary, weights.rows(kWordsName))),
        words_(weights(kWordsName, {weights.rows(kWordsName), width})),
        word_places_(weights("text_model.embeddings.position_embedding.weight", {kTextTokens, width})),
        text_blocks_(siglip_blocks(weights, "text_model", width)),
        after_text_(weights, "text_model.final_layer_norm", width, kSiglipEpsilon),
        text_head_(linear(weights, "text_model.head", width, width)),
        patches_(weights("vision_model.embeddings.patch_embedding.weight", {width, 3, kSiglipPatch, kSiglipPatch})
                     .flatten(1),
                 weights("vision_model.embeddings.patch_embedding.bias", {width}), weights.products()),
        patch_places_(
            weights("vision_model.embeddings.position_embedding.weight", {kPatchesAlong * kPatchesAlong, width})),
        image_blocks_(siglip_blocks(weights, "vision_model", width)),
        after_image_(weights, "vision_model.post_layernorm", width, kSiglipEpsilon),
        image_head_(weights, "vision_model.head.", width),
        logit_scale_(std::exp(weights("logit_scale", {1}).item<double>())) {}

  std::vector<float> embed(const Picture& picture) const override {
    const c10::InferenceMode inference;
    const at::Tensor patches = input_of(picture, words_.device(), kSiglipColours)
                                   .reshape({3, kPatchesAlong, kSiglipPatch, kPatchesAlong, kSiglipPatch})
                                   .permute({1, 3, 0, 2, 4})
                                   .reshape({kPatchesAlong * kPatchesAlong, -1});
    at::Tensor tokens = patches_(patches.contiguous()).add_(patch_places_);
    for (const VisionBlock& block : image_blocks_) block.update(tokens);
    return unit_vector(image_head_(after_image_(tokens)));
  }

  std::vector<float> embed(std::string_view text) const override {
    const c10::InferenceMode inference;
    const std::vector<int> ids = tokenizer_->tokens(text, kTextTokens);
    at::Tensor tokens = word_places_.clone();
    for (std::int64_t place = 0; place < kTextTokens; ++place) tokens[place].add_(words_[ids[place]]);
    for (const VisionBlock& block : text_blocks_) block.update(tokens);
    return unit_vector(text_head_(after_text_(tokens.slice(0, kTextTokens - 1))));
  }

  double logit_scale() const override { return logit_scale_; }

 private:
  std::unique_ptr<const SiglipTokenizer> tokenizer_;
  at::Tensor words_;
  at::Tensor word_places_;
  std::vector<VisionBlock> text_blocks_;
  Norm after_text_;
  Linear text_head_;
  Linear patches_;
  at::Tensor patch_places_;
  std::vector<VisionBlock> image_blocks_;
  Norm after_image_;
  AttentionPool image_head_;
  double logit_scale_;
};

}  // namespace

std::unique_ptr<const TextImageEncoder> load_siglip(const Weights& weights, const Weights& vocabulary,
                                                    const NeuralOptions& options) {
  const Checkpoint checkpoint(weights.path, options);
  // A width that is no whole number of heads then fits no tensor, and is refused.
  const std::int64_t heads = std::max<std::int64_t>(checkpoint.rows("text_model.head.bias") / kHeadWidth, 1);
  return std::make_unique<Siglip>(checkpoint, vocabulary.path, heads * kHeadWidth);
}

}  // namespace andon::neural
