// HTTP/1.1, parsed by Boost.Beast. Each connection has a thread and one request, so a client that stalls holds up no
// other.
#pragma once

#include "core/context.hpp"
#include "serve/exchange.hpp"
#include "serve/socket.hpp"

namespace andon::serve {

struct IncomingRequest {
  std::string method;
  std::string path;  // this and the query are decoded
  std::multimap<std::string, std::string> query;
  std::function<std::string(const char* name)> header;
  /// Hands over the body without its chunks' frames. Throws HttpError.
  std::function<void(const Call::Sink& sink)> read;
};

struct HttpHandler {
  std::function<Reply(const IncomingRequest& request)> answer;
  /// Gives the reply to a request whose head cannot be read.
  std::function<Reply(const HttpError& error)> refuse;
};

/// Returns once `ctx` is cancelled and the requests under way have ended.
void serve_http(const Listener& listener, const HttpHandler& handler, const Context& ctx);

}  // namespace andon::serve
