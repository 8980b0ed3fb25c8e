// Who may call the server. A browser lends its user's access to any page, so Host and Origin are checked too.
#pragma once

#include <vector>

#include "serve/exchange.hpp"

namespace andon::serve {

class Guard {
 public:
  /// Throws ErrorCode::bad_usage for an address beyond this machine without a token.
  Guard(const std::string& address, std::string token, const std::vector<std::string>& hosts);

  /// These two throw HttpError.
  void require_own_site(const Call& call) const;
  void require_token(const Call& call) const;
  /// The Set-Cookie header that stands for the token in a browser.
  std::string cookie() const;

 private:
  std::string token_;
  std::string session_;
  std::vector<std::string> hosts_;
};

std::string random_id();

}  // namespace andon::serve
