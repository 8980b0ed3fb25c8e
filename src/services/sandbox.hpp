// Runs Python that nobody has reviewed, under bubblewrap. It sees the system's /usr and its own inputs, all read-only,
// and a small /tmp. It has no network, home folder or variables of the user's, and can start no process or thread.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"

namespace andon {

// Runs another program to its end, within limits.

struct Command {
  std::vector<std::string> arguments;  // the first is looked for on the PATH
  /// It finds the first as its standard input, and the others as files 3 and up. It gets no other file, and no
  /// variable but PATH.
  std::vector<std::string_view> inputs;
  double seconds = 0;
  std::size_t most_output_bytes = 0;
};

struct Outcome {
  std::string failure;  // empty if it ended with 0
  std::string output;
  std::string errors;  // the last of them
};

/// Throws only if it is cancelled, or the machine runs out of something.
Outcome run_program(const Command& command, const Context& ctx);

/// Runs the input "main.py". Each input is a file in /in.
Outcome run_in_sandbox(const std::map<std::string, std::string_view>& inputs, double seconds, const Context& ctx);

/// Says which of numpy, scipy, sklearn and pandas it can import. Throws ErrorCode::unavailable if it does not work, or
/// lacks numpy.
std::string sandbox_packages(const Context& ctx);

}  // namespace andon
