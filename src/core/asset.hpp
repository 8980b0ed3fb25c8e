#pragma once

#include <span>
#include <string_view>

namespace andon {

/// A file embedded at build time by CMake's andon_embed.
struct Asset {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace andon
