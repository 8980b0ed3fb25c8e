// Runs another program to its end, within limits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"

namespace andon {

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

}  // namespace andon
