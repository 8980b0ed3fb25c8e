// Downloads from the Hugging Face hub, or from the server that $HF_ENDPOINT names.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/context.hpp"
#include "services/hub_cache.hpp"

namespace andon {

inline constexpr const char* kHowToGetWeights =
    "Run `andon fetch --out FOLDER` where there is a network, and pass --weights FOLDER here";

/// Says whether $HF_HUB_OFFLINE forbids it.
bool hub_is_off();

/// Puts a repository's file into the cache, going on from any earlier attempt. Throws ErrorCode::unavailable.
std::filesystem::path download(const HubFile& wanted, const Context& ctx);

}  // namespace andon
