// A request's body as a route takes it: unpacked, within its limit, and a form split into its files.
#pragma once

#include "serve/http_server.hpp"

namespace andon::serve {

/// Does what Call::read says.
void read_body(const IncomingRequest& request, std::size_t most, const Call::Sink& sink,
               const Call::NextPart& next_part);

}  // namespace andon::serve
