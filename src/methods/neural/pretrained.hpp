// The pretrained networks that are no method of the catalogue.
#pragma once

#include "methods/neural/module.hpp"

namespace andon {

struct Pretrained {
  std::string_view name;  // as `andon fetch` takes it
  std::string_view repository;
  std::string_view weights = "model.safetensors";
  std::string_view vocabulary;
};

inline constexpr Pretrained kSentenceModel{
    .name = "semantic", .repository = "sentence-transformers/all-MiniLM-L6-v2", .vocabulary = "vocab.txt"};
inline constexpr Pretrained kClip{"clip", "laion/CLIP-ViT-B-32-laion2B-s34B-b79K"};
inline constexpr Pretrained kRealEsrgan{"real_esrgan", "Comfy-Org/Real-ESRGAN_repackaged",
                                        "RealESRGAN_x4plus.safetensors"};

/// Downloads it if need be. Throws ErrorCode::unavailable.
std::unique_ptr<const SentenceEncoder> sentence_encoder(const NeuralOptions& options, const Context& ctx);

/// Nothing if they would have to be downloaded.
std::optional<Weights> weights_at_hand(const Pretrained& model, NeuralOptions options, const Context& ctx);

}  // namespace andon
