// `andon mcp`: the Model Context Protocol on standard input and output, with a handshake or without.
#pragma once

#include "serve/mcp_tools.hpp"

namespace andon::serve {

/// Serves until the input ends or `ctx` is cancelled.
void serve_mcp(const Tools& tools, const Context& ctx);

}  // namespace andon::serve
