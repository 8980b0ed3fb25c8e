// Hands one e-mail to a server by SMTP, on libcurl.
#pragma once

#include <string>
#include <vector>

#include "core/context.hpp"

namespace andon {

struct MailServer {
  std::string url;  // smtp://HOST[:PORT], or the same with smtps
  std::string user;
  std::string password;
  std::string ca_file;       // in place of the system's certificates
  bool requires_tls = true;  // which smtp:// then starts with STARTTLS
};

struct Mail {
  std::string from;  // this and each of `to` must be an is_mail_address
  std::vector<std::string> to;
  std::string id;  // of letters, digits and dots; the same when the mail is sent again
  std::string subject;
  std::string text;
};

/// Says whether it is a bare NAME@HOST that can stand in a header.
bool is_mail_address(const std::string& text);

/// Gives the mail as it goes to the server. Its subject and its text are encoded, so neither can add a header.
std::string mail_message(const Mail& mail, double time);

/// Returns why the server refused this mail for good, or else an empty text. Throws ServiceError if the server takes
/// no mail for now.
std::string send_mail(const MailServer& server, const Mail& mail, const Context& ctx);

/// Connects and signs in, and sends nothing. Throws ServiceError.
void greet_mail_server(const MailServer& server, const Context& ctx);

}  // namespace andon
