// E-mail, through the plant's mail server.
#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/hash.hpp"
#include "plant/receiver_type.hpp"
#include "services/http.hpp"
#include "services/mail.hpp"

namespace andon::plant {
namespace {

class EmailReceiver final : public line::Receiver {
 public:
  explicit EmailReceiver(const ConfigSection& section)
      : server_{section.text("url"), section.text("user"), section.secret("password"), section.readable_file("ca")},
        from_(section.text("from")),
        to_(section.texts("to")) {
    static const std::regex form(R"(smtp(s?)://(?:\[([0-9A-Fa-f:]{2,45})\]|([\w.-]{1,253}))(?::\d{1,5})?/?)");
    std::smatch parts;
    section.require(std::regex_match(server_.url, parts, form), "url", "is no mail server's address",
                    "Give smtp://HOST[:PORT] or smtps://HOST[:PORT]");
    const bool is_local = is_loopback(parts[2].matched ? parts[2] : parts[3]);
    server_.requires_tls = !section.flag("unencrypted") && (!is_local || section.has("ca"));
    section.require(server_.password.empty() || server_.requires_tls || is_local || parts[1].length() > 0,
                    "unencrypted", "would send the password in the clear", "Leave out one of them");
    section.require(server_.password.empty() || !server_.user.empty(), "user", "is missing", "A password needs one");
    constexpr const char* kRemedy = "Give bare addresses, such as shift@plant.example";
    section.require(is_mail_address(from_), "from", "is missing, or no address", kRemedy);
    section.require(!to_.empty() && std::ranges::all_of(to_, is_mail_address), "to", "is missing, or has no address",
                    kRemedy);
  }

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& ctx) override {
    const Json message = Json::parse(body);
    const Notice notice = notice_of(message);
    const std::string id = fmt::format("{}.{}.{}", text_at(message, "/id"), count_at(message, "/revision"),
                                       sha256(notice.title + compact(to_)).substr(0, 8));
    return {
        send_mail(server_, {from_, to_, id, notice.title, fmt::format("{}\n\n{}\n", notice.text, notice.link)}, ctx)};
  }

  std::string check(const Context& ctx) override {
    greet_mail_server(server_, ctx);
    return server_.url + " takes a connection";
  }

 private:
  MailServer server_;
  std::string from_;
  std::vector<std::string> to_;
};

}  // namespace

ReceiverType email_receiver() {
  return {"email",
          Audience::people,
          {"url", "from", "to", "user", "password_env", "password_file", "ca", "unencrypted"},
          make_receiver<EmailReceiver>};
}

}  // namespace andon::plant
