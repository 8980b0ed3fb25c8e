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

/// As replace_file, for Andon's own state: only its owner can read the file, and it survives a power cut.
void store_file(const std::filesystem::path& path, std::string_view bytes);

/// Creates the folder for its owner alone, or closes an existing one as close_to_others does.
void make_private_folder(const std::filesystem::path& path, std::error_code& error);

/// If every user has access to the path, takes that away, and also that of a group which cannot write there. Other
/// permissions were set on purpose, and stay.
void close_to_others(const std::filesystem::path& path);

}  // namespace andon
