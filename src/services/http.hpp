// One HTTP request, on libcurl.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/context.hpp"

namespace andon {

struct HttpRequest {
  std::string url;
  std::string token;       // goes to this host and port only
  std::uint64_t from = 0;  // asks for the body from this byte on
  /// Takes the body of a 2xx reply piece by piece, after any redirects, and may throw. Without it the request is a HEAD
  /// that follows no redirect.
  std::function<void(long status, std::string_view piece)> receive;
};

struct HttpReply {
  long status = 0;
  std::string failure;                         // why there was no whole reply, if so
  std::map<std::string, std::string> headers;  // by their names in lower case

  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

HttpReply send(const HttpRequest& request, const Context& ctx);

/// scheme://host:port
std::string origin_of(const std::string& url);

}  // namespace andon
