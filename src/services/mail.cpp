#include "services/mail.hpp"

#include <curl/curl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "services/service.hpp"

namespace andon {
namespace {

constexpr long kMailSeconds = 30;
constexpr std::size_t kEncodedWordBytes = 36;  // so that a header's line stays under 76 characters
constexpr std::size_t kBodyLineBytes = 57;

/// RFC 2047 wants whole characters in each word.
std::string encoded_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    std::size_t size = std::min(kEncodedWordBytes, text.size());
    while (size > 1 && size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
    words.push_back("=?utf-8?B?" + base64(text.substr(0, size)) + "?=");
    text.remove_prefix(size);
  }
  return fmt::format("{}", fmt::join(words, "\r\n "));
}

class SmtpTransfer {
 public:
  SmtpTransfer(const MailServer& server, const Context& ctx) : url_(server.url), ctx_(ctx) {
    if (!curl_) throw std::bad_alloc();
    set(CURLOPT_URL, server.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT, kMailSeconds);
    set(CURLOPT_USE_SSL, static_cast<long>(server.requires_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (!server.ca_file.empty()) set(CURLOPT_CAINFO, server.ca_file.c_str());
    if (!server.user.empty()) {
      set(CURLOPT_USERNAME, server.user.c_str());
      set(CURLOPT_PASSWORD, server.password.c_str());
    }
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFODATA, &ctx);
    set(
        CURLOPT_XFERINFOFUNCTION, +[](const Context* own, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return own->cancelled && own->cancelled() ? 1 : 0;
        });
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  /// Returns as send_mail does.
  std::string perform() {
    const CURLcode outcome = curl_easy_perform(curl_.get());
    ctx_.throw_if_cancelled();
    if (outcome == CURLE_OK) return "";
    long code = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
    if (code >= 550 && outcome != CURLE_USE_SSL_FAILED)
      return fmt::format("The mail server at {} refuses a mail with code {}.", url_, code);
    throw ServiceError(fmt::format("The mail server at {} takes no mail: {}{}.", url_, curl_easy_strerror(outcome),
                                   code >= 400 ? fmt::format(" (code {})", code) : ""));
  }

 private:
  std::string url_;
  const Context& ctx_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

bool is_mail_address(const std::string& text) {
  const auto is_fit = [](unsigned char c) {
    return c > ' ' && c < 0x7F && std::string_view("<>()[],;:\\\"").find(static_cast<char>(c)) == std::string::npos;
  };
  return std::ranges::count(text, '@') == 1 && !text.starts_with('@') && !text.ends_with('@') &&
         std::ranges::all_of(text, is_fit);
}

std::string mail_message(const Mail& mail, double time) {
  std::string message = fmt::format(
      "Date: {:%a, %d %b %Y %H:%M:%S} +0000\r\nFrom: {}\r\nTo: {}\r\nMessage-ID: <{}{}>\r\nSubject: {}\r\n"
      "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n"
      "Content-Transfer-Encoding: base64\r\n\r\n",
      fmt::gmtime(static_cast<std::time_t>(time)), mail.from, fmt::join(mail.to, ",\r\n "), mail.id,
      mail.from.substr(mail.from.find('@')), encoded_words(shortened(mail.subject, 200)));
  const std::string text = replaced(mail.text, "\n", "\r\n");
  for (std::size_t at = 0; at < text.size(); at += kBodyLineBytes)
    message += base64(std::string_view(text).substr(at, kBodyLineBytes)) + "\r\n";
  return message;
}

std::string send_mail(const MailServer& server, const Mail& mail, const Context& ctx) {
  const std::string message = mail_message(mail, static_cast<double>(std::time(nullptr)));
  std::string_view rest = message;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> recipients(nullptr, curl_slist_free_all);
  for (const std::string& address : mail.to) recipients.reset(curl_slist_append(recipients.release(), address.c_str()));
  SmtpTransfer transfer(server, ctx);
  transfer.set(CURLOPT_MAIL_FROM, mail.from.c_str());
  transfer.set(CURLOPT_MAIL_RCPT, recipients.get());
  transfer.set(CURLOPT_UPLOAD, 1L);
  transfer.set(CURLOPT_READDATA, &rest);
  transfer.set(
      CURLOPT_READFUNCTION, +[](char* into, std::size_t, std::size_t room, std::string_view* own) {
        const std::size_t size = own->copy(into, room);
        own->remove_prefix(size);
        return size;
      });
  return transfer.perform();
}

void greet_mail_server(const MailServer& server, const Context& ctx) {
  SmtpTransfer transfer(server, ctx);
  transfer.set(CURLOPT_CONNECT_ONLY, 1L);
  if (const std::string refusal = transfer.perform(); !refusal.empty()) throw ServiceError(refusal);
}

}  // namespace andon
