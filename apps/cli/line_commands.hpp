// The commands that run until they are stopped.
#pragma once

#include "options.hpp"

namespace andon::cli {

/// Returns false if events are left undelivered at the end of the source.
bool watch_command(const Options& options);
void serve_command(const Options& options);
void mcp_command(Options options);

}  // namespace andon::cli
