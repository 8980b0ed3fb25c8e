// A copy of a state folder as it was at one moment. See docs/plant.md.
#pragma once

#include <filesystem>

#include "core/context.hpp"

namespace andon::plant {

struct BackupSize {
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
};

/// Watches and a server may go on meanwhile. `backup` must not exist, and appears whole or not at all. It holds no
/// token. An empty `state` is the user's own.
BackupSize back_up(const std::filesystem::path& state, const std::filesystem::path& backup, const Context& ctx);

/// Checks every file first. `state` must have no database. Throws ErrorCode::bad_data for a damaged backup.
BackupSize restore(const std::filesystem::path& backup, const std::filesystem::path& state, const Context& ctx);

}  // namespace andon::plant
