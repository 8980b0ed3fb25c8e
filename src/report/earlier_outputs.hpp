// What an output folder holds before a command writes into it.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/context.hpp"
#include "data/own_output.hpp"

namespace andon {

inline constexpr const char* kDefaultRunFolder = "andon-run";
inline constexpr const char* kDefaultFleetFolder = "andon-fleet";
inline constexpr const char* kDefaultInspectionFolder = "andon-inspection";

/// Says whether it is one of the folders above, which every data set shares unless --out names another.
bool is_default_folder(const std::filesystem::path& folder);

/// Keeps the outputs that `record` (run.json or fleet.json) describes in a subfolder of `earlier`, and says so in a
/// warning that starts with `reason`. They are hard links where the file system has them.
void keep_earlier_outputs(const std::filesystem::path& record, std::string_view reason, const Context& ctx);

}  // namespace andon
