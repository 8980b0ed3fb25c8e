#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

inspection::Request inspection_request(const Options& options);

/// Returns how many images did not pass.
std::size_t inspect_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
