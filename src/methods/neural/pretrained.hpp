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
inline constexpr Pretrained kSiglip{
    .name = "siglip", .repository = "google/siglip-base-patch16-224", .vocabulary = "spiece.model"};

/// These two download the weights if need be. They throw ErrorCode::unavailable.
std::unique_ptr<const SentenceEncoder> sentence_encoder(const NeuralOptions& options, const Context& ctx);
std::unique_ptr<const TextImageEncoder> text_image_encoder(const NeuralOptions& options, const Context& ctx);

}  // namespace andon
