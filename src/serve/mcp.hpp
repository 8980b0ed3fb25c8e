// `andon mcp`: the DetectorModel Context Protocol on standard input and output, with a handshake or without.
#pragma once

#include "serve/mcp_tools.hpp"

namespace andon::serve {

/// Until the input ends, or it is cancelled.
void serve_mcp(const Tools& tools, const Context& ctx);

}  // namespace andon::serve
