#pragma once

#include <string>
#include <string_view>

namespace andon {

/// Equal texts give equal bytes.
std::string gzip(std::string_view text);

/// Throws std::invalid_argument if the bytes are not whole, or hold more than `most_bytes`.
std::string gunzip(std::string_view bytes, std::size_t most_bytes);

}  // namespace andon
