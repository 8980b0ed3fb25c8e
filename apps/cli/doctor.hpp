#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

/// Prints a line per check. False if something that is installed or configured does not work.
bool doctor_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
