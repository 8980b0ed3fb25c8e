// One HTTP request, on libcurl.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  bool timed_out = false;
  std::string body;  // of an ApiRequest, whatever the status

  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

HttpReply send(const HttpRequest& request, const Context& ctx);

/// A small exchange, which follows no redirect.
struct ApiRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string json;  // is posted; without it the request is a GET
  double seconds = 0;
};

HttpReply send(const ApiRequest& request, const Context& ctx);

/// Connects, checks any certificate, and sends no request. Returns why that failed, or else an empty text.
std::string connection_failure(const std::string& url, const Context& ctx);

/// Gives what Retry-After or retry-after-ms asks for, in seconds.
std::optional<double> asked_wait(const HttpReply& reply);

/// The wait can be cancelled.
void wait(double seconds, const Context& ctx);

/// Gives scheme://host:port.
std::string origin_of(const std::string& url);

/// Says where a redirect's Location leads, be it relative or absolute. It is empty if it is no address.
std::string resolved_url(const std::string& base, const std::string& reference);

/// Gives an address of any scheme without its user, password and query. Text that is no address stays as it is.
std::string without_credentials(const std::string& url);

/// Says whether it is an http or https address without credentials, query or fragment, and so may be shown.
bool is_plain_url(const std::string& url);

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);

/// Says whether the host's name or address is this computer's loopback.
bool is_loopback(const std::string& host);

}  // namespace andon
