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
  /// Throws ErrorCode::bad_usage for an address beyond this machine without a token.
  AccessControl(const std::string& address, std::string token, const std::vector<std::string>& hosts);

  /// Unless it was given a token, it takes the one in this file, which it writes if need be, and makes a link code.
  void ensure_token(const std::filesystem::path& file);
  /// Signs a browser in, so that the printed link need not hold the token. Empty where the user gave a token.
  const std::string& link_code() const { return link_code_; }

  /// These three throw HttpError.
  void require_own_server(const Call& call) const;
  void require_token(const Call& call) const;
  /// Takes the token, or the link code until ten minutes after its first use. Returns the Set-Cookie header that
  /// stands for the token in a browser. `now` is in seconds.
  std::string sign_in(const Call& call, double now);

 private:
  std::string cookie() const;

  std::string token_;
  std::string link_code_;
  std::atomic<double> link_expiry_ = HUGE_VAL;
  std::vector<std::string> hosts_;
};

std::string random_id();

}  // namespace andon::serve
