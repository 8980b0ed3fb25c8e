#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

void feedback_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
