#pragma once

#include <cstddef>
#include <string>

#include "core/error.hpp"

namespace andon {

/// The whole file. Throws `code` if it cannot be read or is larger than `most_bytes`.
std::string read_file(const std::string& path, std::size_t most_bytes, ErrorCode code);

}  // namespace andon
