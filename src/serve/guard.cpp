#include "serve/guard.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kLeastTokenBytes = 16;
constexpr std::string_view kCookie = "andon_session=";

bool is_address(const std::string& host, int family) {
  in6_addr parsed{};
  return ::inet_pton(family, host.c_str(), &parsed) == 1;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_address(host, AF_INET));
}

std::string without_port(std::string_view authority) {
  if (authority.starts_with('[')) return std::string(authority.substr(1, authority.find(']') - 1));
  return fold(authority.substr(0, authority.find(':')));
}

bool is_same_secret(std::string_view given, std::string_view secret) {
  const std::string digest = sha256(given);
  return CRYPTO_memcmp(digest.data(), sha256(secret).data(), digest.size()) == 0;
}

}  // namespace

Guard::Guard(const std::string& address, std::string token, const std::vector<std::string>& hosts)
    : token_(std::move(token)), session_(sha256("console\n" + token_)), hosts_{"localhost", fold(address)} {
  if (!token_.empty() && token_.size() < kLeastTokenBytes)
    throw Error(ErrorCode::bad_usage, fmt::format("$ANDON_TOKEN has under {} characters", kLeastTokenBytes),
                "Make one with `openssl rand -hex 16`");
  for (const std::string& host : hosts) hosts_.push_back(without_port(host));
  if (is_loopback(address) && hosts.empty()) return;
  if (token_.empty()) {
    throw Error(ErrorCode::bad_usage, "Serving beyond this machine needs a token",
                "Set $ANDON_TOKEN, as to the output of `openssl rand -hex 16`");
  }
  if (std::array<char, 256> name{}; ::gethostname(name.data(), name.size() - 1) == 0)
    hosts_.push_back(fold(name.data()));
}

void Guard::require_own_site(const Call& call) const {
  const std::string authority = call.header("Host");
  const std::string host = without_port(authority);
  // An address cannot be rebound to this machine, as a name can.
  if (!is_address(host, AF_INET) && !is_address(host, AF_INET6) && std::ranges::count(hosts_, host) == 0)
    throw HttpError(403, fmt::format("The Host '{}' is not this server's. --allow-host adds a name.", shortened(host)),
                    "Host");
  const std::string origin = fold(call.header("Origin"));
  if (!origin.empty() && origin != "http://" + fold(authority) && origin != "https://" + fold(authority))
    throw HttpError(403, "Pages of another Origin may not call this server.", "Origin");
}

void Guard::require_token(const Call& call) const {
  if (token_.empty()) return;
  const std::string given = call.header("Authorization");
  if (fold(given.substr(0, 7)) == "bearer" && is_same_secret(trim(std::string_view(given).substr(6)), token_)) return;
  const std::string cookies = call.header("Cookie");
  if (const std::size_t at = cookies.find(kCookie);
      at != std::string::npos && is_same_secret(cookies.substr(at + kCookie.size(), session_.size()), session_))
    return;
  throw HttpError(401, "Send the server's token as 'Authorization: Bearer TOKEN'.", "Authorization");
}

std::string Guard::cookie() const {
  return fmt::format("{}{}; Path=/; HttpOnly; SameSite=Strict; Max-Age=31536000", kCookie, session_);
}

std::string random_id() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}  // namespace andon::serve
