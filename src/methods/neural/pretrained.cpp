#include "methods/neural/pretrained.hpp"

namespace andon {

std::unique_ptr<const SentenceEncoder> sentence_encoder(const NeuralOptions& options, const Context& ctx) {
  const NeuralModule& module = neural_module();
  const Weights weights = module.file(kSentenceModel.repository, kSentenceModel.weights, options, ctx);
  const Weights vocabulary = module.file(kSentenceModel.repository, kSentenceModel.vocabulary, options, ctx);
  return module.mini_lm(weights, vocabulary, options);
}

std::unique_ptr<const TextImageEncoder> text_image_encoder(const NeuralOptions& options, const Context& ctx) {
  const NeuralModule& module = neural_module();
  const Weights weights = module.file(kSiglip.repository, kSiglip.weights, options, ctx);
  const Weights vocabulary = module.file(kSiglip.repository, kSiglip.vocabulary, options, ctx);
  return module.siglip(weights, vocabulary, options);
}

}  // namespace andon
