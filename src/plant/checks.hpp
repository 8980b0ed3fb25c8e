// What `andon doctor` checks of an asset and a receiver.
#pragma once

#include "methods/neural/options.hpp"
#include "plant/config.hpp"

namespace andon::plant {

Error no_model_yet();

/// Loads the asset's model, and holds its columns against the asset's tags. Says what it found, or throws.
std::string check_model(const AssetConfig& asset, const std::filesystem::path& state, const NeuralOptions& neural,
                        const Context& ctx);

/// Holds the receiver against the models of its assets, and tries its connection. Says what it found, or throws.
std::string check_receiver(const ReceiverConfig& receiver, const Config& config, const std::filesystem::path& state,
                           const NeuralOptions& neural, const Context& ctx);

}  // namespace andon::plant
