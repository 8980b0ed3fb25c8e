#include "serve/access_control.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <ranges>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kLeastTokenBytes = 16;
constexpr double kLinkSeconds = 600;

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

bool bears(const Call& call, std::string_view secret) {
  const std::string given = call.header("Authorization");
  return !secret.empty() && fold(given.substr(0, 7)) == "bearer" &&
         is_same_secret(trim(std::string_view(given).substr(6)), secret);
}

}  // namespace

AccessControl::AccessControl(const std::string& address, std::string token, const std::vector<std::string>& hosts)
    : token_(std::move(token)), hosts_{"localhost", fold(address)} {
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

void AccessControl::ensure_token(const std::filesystem::path& file) {
  if (!token_.empty()) return;
  link_code_ = random_id() + random_id();
  close_to_others(file);
  std::ifstream(file) >> token_;
  if (token_.size() >= kLeastTokenBytes) return;
  token_ = random_id() + random_id();
  store_file(file, token_ + '\n');
}

void AccessControl::require_own_server(const Call& call) const {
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

void AccessControl::require_token(const Call& call) const {
  if (bears(call, token_)) return;
  const std::string cookies = call.header("Cookie");
  for (const auto& given : std::views::split(cookies, ';')) {
    if (is_same_secret(trim({given.begin(), given.end()}), cookie())) return;
  }
  throw HttpError(401,
                  "Send the server's token as 'Authorization: Bearer TOKEN'. It is $ANDON_TOKEN, or else in the file "
                  "'token' of the server's state folder.",
                  "Authorization");
}

std::string AccessControl::sign_in(const Call& call, double now) {
  if (bears(call, link_code_) && now < link_expiry_) {
    double unused = HUGE_VAL;
    link_expiry_.compare_exchange_strong(unused, now + kLinkSeconds);
  } else {
    require_token(call);
  }
  return cookie() + "; Path=/; HttpOnly; SameSite=Strict; Max-Age=31536000";
}

/// A browser has one set of cookies for all ports of a host, so each token has a cookie name of its own.
std::string AccessControl::cookie() const {
  return fmt::format("andon_{}={}", sha256("cookie\n" + token_).substr(0, 8), sha256("console\n" + token_));
}

std::string random_id() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}  // namespace andon::serve
