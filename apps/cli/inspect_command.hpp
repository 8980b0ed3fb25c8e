#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

/// Returns how many images did not pass.
std::size_t inspect_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
