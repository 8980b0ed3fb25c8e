#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace andon {

/// The whole file. Throws `code` if it cannot be read or is larger than `most_bytes`.
std::string read_file(const std::string& path, std::size_t most_bytes, ErrorCode code);

/// Creates its folder if need be. The file is either the old one or the new. Throws ErrorCode::bad_output.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace andon
