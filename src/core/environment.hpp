#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace andon {

/// Empty if it is not set.
std::string environment(const char* name);

/// $XDG_DATA_HOME/andon/NAME, or the same under ~/.local/share; nothing if neither is set. It makes the folder
/// `andon` private first, and so whatever is then written there.
std::optional<std::filesystem::path> user_data_path(std::string_view name);

/// The same for $XDG_CONFIG_HOME and ~/.config.
std::optional<std::filesystem::path> user_config_path(std::string_view name);

}  // namespace andon
