// The commands that main.cpp does not run itself.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "methods/method.hpp"
#include "options.hpp"
#include "terminal.hpp"

namespace andon::cli {

/// Prints a line per check. Returns false if something that is installed or configured does not work.
bool doctor_command(const Options& options, Terminal& terminal);

/// Gets these backbones' weights, or the default one's, into the hub's cache, and copies them to `out` unless that is
/// empty. Gives a line for each.
std::string fetch_weights(std::vector<std::string> names, const std::string& out, const Context& ctx);

/// Gives a line per method, grouped by role.
std::string method_list(std::span<const Method> methods);

/// Gives one method with its aliases and parameters.
std::string method_page(const Method& method);

inspection::Request inspection_request(const Options& options);

/// Returns how many images did not pass.
std::size_t inspect_command(const Options& options, Terminal& terminal);

/// Returns false if events are left undelivered at the end of the source.
bool watch_command(const Options& options);
void serve_command(const Options& options);
void backup_command(const Options& options, Terminal& terminal);
void mcp_command(Options options);

void feedback_command(Options options, Terminal& terminal);

// `andon judge`.

void collect_command(const Options& options, Terminal& terminal);
void train_command(const Options& options, Terminal& terminal);
void eval_command(const Options& options, Terminal& terminal);
void rate_command(const Options& options, Terminal& terminal);

}  // namespace andon::cli
