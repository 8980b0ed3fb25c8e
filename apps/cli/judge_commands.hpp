// `andon judge`, and the judge's part in `andon run`.
#pragma once

#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

/// That of `run --judge`.
std::shared_ptr<const Judge> judge_of(const Options& options);

void collect_command(const Options& options, Terminal& terminal);
void train_command(const Options& options, Terminal& terminal);
void eval_command(const Options& options, Terminal& terminal);
void rate_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
