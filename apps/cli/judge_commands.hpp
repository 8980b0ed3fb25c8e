// `andon judge`.
#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

void collect_command(const Options& options, Terminal& terminal);
void train_command(const Options& options, Terminal& terminal);
void eval_command(const Options& options, Terminal& terminal);
void rate_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
