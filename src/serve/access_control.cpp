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
#include "services/http.hpp"

namespace andon::serve {
namespace {

constexpr int kCookieSeconds = 365 * 86400;
constexpr double kLinkSeconds = 600;

bool is_address(const std::string& host, int family) {
  in6_addr parsed{};
  return ::inet_pton(family, host.c_str(), &parsed) == 1;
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

AccessControl::AccessControl(const std::string& address, std::string token, const std::vector<std::string>& hosts,
                             NamedTokens named, bool has_tls)
    : token_(std::move(token)),
      hosts_{"localhost", fold(address)},
      named_(std::move(named)),
      has_tls_(has_tls),
      is_local_(is_loopback(address) && hosts.empty()) {
  if (!token_.empty() && token_.size() < plant::kLeastTokenBytes)
    throw Error(ErrorCode::bad_usage, fmt::format("$ANDON_TOKEN has under {} characters", plant::kLeastTokenBytes),
                "Make one with `openssl rand -hex 16`");
  for (const std::string& host : hosts) hosts_.push_back(without_port(host));
  if (is_local_) return;
  if (token_.empty() && (!named_ || named_().empty())) {
    throw Error(ErrorCode::bad_usage, "Serving beyond this machine needs a token",
                "Set $ANDON_TOKEN, as to the output of `openssl rand -hex 16`, or name tokens in --config");
  }
  if (std::array<char, 256> name{}; ::gethostname(name.data(), name.size() - 1) == 0)
    hosts_.push_back(fold(name.data()));
}

void AccessControl::ensure_token(const std::filesystem::path& file) {
  if (!token_.empty() || !is_local_) return;
  link_code_ = random_id() + random_id();
  close_to_others(file);
  std::ifstream(file) >> token_;
  if (token_.size() >= plant::kLeastTokenBytes) return;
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

plant::NamedToken AccessControl::token_of(const Call& call) const {
  std::vector<plant::NamedToken> tokens = named_ ? named_() : std::vector<plant::NamedToken>();
  if (!token_.empty()) tokens.push_back({"", plant::Role::engineer, token_});
  for (const plant::NamedToken& token : tokens) {
    if (bears(call, token.secret)) return token;
  }
  const std::string cookies = call.header("Cookie");
  for (const auto& part : std::views::split(cookies, ';')) {
    const std::string_view given = trim({part.begin(), part.end()});
    if (!given.starts_with(cookie_name())) continue;
    for (const plant::NamedToken& token : tokens) {
      if (is_same_secret(given, cookie_for(token.secret))) return token;
    }
  }
  throw HttpError(401,
                  "Send the server's token as 'Authorization: Bearer TOKEN'. It is $ANDON_TOKEN, or else in the file "
                  "'token' of the server's state folder.",
                  "Authorization");
}

Caller AccessControl::require_role(const Call& call, plant::Role least) const {
  const plant::NamedToken token = token_of(call);
  if (token.role >= least) return {token.name, token.role};
  const auto name = [](plant::Role role) { return plant::kRoleNames[static_cast<std::size_t>(role)]; };
  throw HttpError(
      403, fmt::format("This needs the role {}, and '{}' has the role {}.", name(least), token.name, name(token.role)),
      "Authorization");
}

std::string AccessControl::sign_in(const Call& call, double now) {
  if (!bears(call, link_code_) || now >= link_expiry_)
    return cookie_for(token_of(call).secret) + cookie_attributes(kCookieSeconds);
  double unused = HUGE_VAL;
  link_expiry_.compare_exchange_strong(unused, now + kLinkSeconds);
  return cookie_for(token_) + cookie_attributes(kCookieSeconds);
}

/// A browser has one set of cookies for all ports of a host, so the name depends on the server's own token.
std::string AccessControl::cookie_name() const { return "andon_" + sha256("cookie\n" + token_).substr(0, 8); }

std::string AccessControl::cookie_for(const std::string& token) const {
  return cookie_name() + '=' + sha256("console\n" + token);
}

std::string AccessControl::cookie_attributes(int seconds) const {
  return fmt::format("; Path=/; HttpOnly; SameSite=Strict; Max-Age={}{}", seconds, has_tls_ ? "; Secure" : "");
}

std::string random_id() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}  // namespace andon::serve
