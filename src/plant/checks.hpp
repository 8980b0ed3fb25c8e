// What `andon doctor` checks of an asset, beside its source.
#pragma once

#include "methods/neural/options.hpp"
#include "plant/config.hpp"

namespace andon::plant {

Error no_model_yet();

/// Loads the asset's model, and holds its columns against the asset's tags. Says what it found, or throws.
std::string check_model(const AssetConfig& asset, const std::filesystem::path& state, const NeuralOptions& neural,
                        const Context& ctx);

}  // namespace andon::plant
