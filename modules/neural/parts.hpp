// What module.cpp puts together.
#pragma once

#include "methods/neural/module.hpp"
#include "services/hub_cache.hpp"

namespace andon::neural {

std::unique_ptr<const Photo> decode(std::string_view bytes);

const ImageTools& opencv_tools();

const Networks& torch_networks();

Weights find_file(const HubFile& wanted, const std::string& sha256, const NeuralOptions& options, const Context& ctx);

std::shared_ptr<const Backbone> load_backbone(Architecture architecture, const Weights& weights,
                                              const NeuralOptions& options, const Context& ctx);

std::unique_ptr<const SentenceEncoder> load_mini_lm(const Weights& weights, const Weights& vocabulary,
                                                    const NeuralOptions& options);

std::unique_ptr<const TextImageEncoder> load_siglip(const Weights& weights, const Weights& vocabulary,
                                                    const NeuralOptions& options);

}  // namespace andon::neural
