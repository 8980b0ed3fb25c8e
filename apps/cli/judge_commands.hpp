// `andon judge`, and the judge's part in `andon run`.
#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

/// The options' request, with its judge, its other agents and its memory.
RunRequest staffed_request(const Options& options);

void collect_command(const Options& options, Terminal& terminal);
void train_command(const Options& options, Terminal& terminal);
void eval_command(const Options& options, Terminal& terminal);
void rate_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
