#include "parts.hpp"

namespace andon::neural {
namespace {

class Module final : public NeuralModule {
 public:
  const ImageTools& images() const override { return opencv_tools(); }
  const Networks& networks() const override { return torch_networks(); }

  Weights weights(std::string_view repository, const std::string& sha256, const NeuralOptions& options,
                  const Context& ctx) const override {
    return find_file({repository, kWeightsFile}, sha256, options, ctx);
  }

  Weights file(std::string_view repository, std::string_view name, const NeuralOptions& options,
               const Context& ctx) const override {
    return find_file({repository, name}, "", options, ctx);
  }

  std::unique_ptr<const TextImageEncoder> siglip(const Weights& weights, const Weights& vocabulary,
                                                 const NeuralOptions& options) const override {
    return load_siglip(weights, vocabulary, options);
  }

  std::unique_ptr<const SentenceEncoder> mini_lm(const Weights& weights, const Weights& vocabulary,
                                                 const NeuralOptions& options) const override {
    return load_mini_lm(weights, vocabulary, options);
  }

  std::shared_ptr<const Backbone> backbone(Architecture architecture, const Weights& weights,
                                           const NeuralOptions& options, const Context& ctx) const override {
    return load_backbone(architecture, weights, options, ctx);
  }
};

}  // namespace
}  // namespace andon::neural

const andon::NeuralModule* andon_neural_module_7() {
  static const andon::neural::Module loaded;
  return &loaded;
}
