// Who may call the server. A browser lends its user's access to any page, so Host and Origin are checked too.
#pragma once

#include <atomic>
#include <cmath>
#include <filesystem>
#include <vector>

#include "serve/exchange.hpp"

namespace andon::serve {

class AccessControl {
 public:
  /// Gives the named tokens as they are now.
  using NamedTokens = std::function<std::vector<plant::NamedToken>()>;

  /// `token` is the server's own, which may do everything. Throws ErrorCode::bad_usage for an address beyond this
  /// machine without any token.
  AccessControl(const std::string& address, std::string token, const std::vector<std::string>& hosts,
                NamedTokens named = {}, bool has_tls = false);

  /// A server that only this machine can reach, and that was given no token of its own, takes the one in this file. It
  /// writes that if need be, and makes a link code.
  void ensure_token(const std::filesystem::path& file);
  /// Signs a browser in, so that the printed link need not hold the token. Empty where the user gave a token.
  const std::string& link_code() const { return link_code_; }

  /// These three throw HttpError.
  void require_own_server(const Call& call) const;
  Caller require_role(const Call& call, plant::Role least) const;
  /// Takes the token, or the link code until ten minutes after its first use. Returns the Set-Cookie header that
  /// stands for the token in a browser. `now` is in seconds.
  std::string sign_in(const Call& call, double now);
  /// Gives the Set-Cookie header that undoes that.
  std::string sign_out() const { return cookie_name() + "=" + cookie_attributes(0); }

 private:
  plant::NamedToken token_of(const Call& call) const;
  std::string cookie_name() const;
  std::string cookie_for(const std::string& token) const;
  std::string cookie_attributes(int seconds) const;

  std::string token_;
  std::string link_code_;
  std::atomic<double> link_expiry_ = HUGE_VAL;
  std::vector<std::string> hosts_;
  NamedTokens named_;
  bool has_tls_;
  bool is_local_;
};

std::string random_id();

}  // namespace andon::serve
