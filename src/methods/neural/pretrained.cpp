#include "methods/neural/pretrained.hpp"

#include "core/error.hpp"

namespace andon {

std::unique_ptr<const SentenceEncoder> sentence_encoder(const NeuralOptions& options, const Context& ctx) {
  const NeuralModule& module = neural_module();
  const Weights weights = module.file(kSentenceModel.repository, kSentenceModel.weights, options, ctx);
  const Weights vocabulary = module.file(kSentenceModel.repository, kSentenceModel.vocabulary, options, ctx);
  return module.mini_lm(weights, vocabulary, options);
}

std::optional<Weights> weights_at_hand(const Pretrained& model, NeuralOptions options, const Context& ctx) try {
  options.offline = true;
  return neural_module().file(model.repository, model.weights, options, ctx);
} catch (const Error& error) {
  if (error.code() != ErrorCode::unavailable) throw;
  return {};
}

}  // namespace andon
