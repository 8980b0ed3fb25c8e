#include "services/http.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <exception>
#include <memory>
#include <thread>

#include "core/text.hpp"
#include "core/version.hpp"

namespace andon {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kSilentSeconds = 60;
constexpr std::size_t kMostApiBytes = std::size_t{16} << 20U;

/// The part is empty if the address lacks it. A `reference` is first resolved against the address.
std::string part_of(const std::string& url, CURLUPart which, const std::string& reference = "") {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  if (!reference.empty() && curl_url_set(parsed.get(), CURLUPART_URL, reference.c_str(), 0) != CURLUE_OK) return "";
  char* text = nullptr;
  curl_url_get(parsed.get(), which, &text, which == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  return text == nullptr ? "" : text;
}

class Transfer {
 public:
  Transfer(const std::string& url, const Context& ctx) : ctx_(ctx) {
    if (!curl_) throw std::bad_alloc();
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, std::string("andon/").append(version()).c_str());
    set(CURLOPT_ACCEPT_ENCODING, "identity");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, on_tick);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_WRITEFUNCTION, on_body);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_NOPROXY, no_proxy(url));
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  long status() const {
    long code = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  /// `receive` gives false to stop.
  HttpReply perform(std::function<bool(std::string_view)> receive) {
    receive_ = std::move(receive);
    const CURLcode outcome = curl_easy_perform(curl_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    ctx_.throw_if_cancelled();
    HttpReply reply{.status = status(),
                    .failure = outcome == CURLE_OK ? "" : curl_easy_strerror(outcome),
                    .timed_out = outcome == CURLE_OPERATION_TIMEDOUT};
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr;)
      reply.headers[fold(header->name)] = header->value;
    return reply;
  }

 private:
  /// A plant's proxy must not be handed what is meant for this machine.
  static const char* no_proxy(const std::string& url) {
    const std::string host = part_of(url, CURLUPART_HOST);
    return host == "localhost" || host == "127.0.0.1" || host == "[::1]" ? "*" : nullptr;
  }

  static std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t count, Transfer* transfer) try {
    return transfer->receive_({bytes, count}) ? count : 0;
  } catch (...) {
    transfer->thrown_ = std::current_exception();
    return 0;
  }

  static int on_tick(Transfer* transfer, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                     curl_off_t /*unused*/) {
    return transfer->ctx_.cancelled && transfer->ctx_.cancelled() ? 1 : 0;
  }

  const Context& ctx_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::function<bool(std::string_view)> receive_;
  std::exception_ptr thrown_;
};

std::optional<double> number_in(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return text.empty() || *end != 0 || std::isnan(value) ? std::nullopt : std::optional(std::max(0.0, value));
}

}  // namespace

HttpReply send(const HttpRequest& request, const Context& ctx) {
  Transfer transfer(request.url, ctx);
  transfer.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  transfer.set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  if (!request.token.empty()) {
    transfer.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    transfer.set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
  if (request.from > 0) transfer.set(CURLOPT_RANGE, (std::to_string(request.from) + '-').c_str());
  transfer.set(request.receive ? CURLOPT_FOLLOWLOCATION : CURLOPT_NOBODY, 1L);
  transfer.set(CURLOPT_MAXREDIRS, 5L);
  return transfer.perform([&](std::string_view piece) {
    if (transfer.status() / 100 == 2) request.receive(transfer.status(), piece);
    return true;
  });
}

HttpReply send(const ApiRequest& request, const Context& ctx) {
  Transfer transfer(request.url, ctx);
  transfer.set(CURLOPT_TIMEOUT_MS, std::lround(std::ceil(1000 * request.seconds)));
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                   curl_slist_free_all);
  for (const std::string& header : request.headers) curl_slist_append(headers.get(), header.c_str());
  if (!request.json.empty()) {
    curl_slist_append(headers.get(), "Content-Type: application/json");
    transfer.set(CURLOPT_POSTFIELDS, request.json.c_str());
  }
  transfer.set(CURLOPT_HTTPHEADER, headers.get());
  std::string body;
  HttpReply reply =
      transfer.perform([&](std::string_view piece) { return body.append(piece).size() <= kMostApiBytes; });
  if (body.size() > kMostApiBytes) reply.failure = fmt::format("The reply is over {} MB", kMostApiBytes >> 20U);
  reply.body = std::move(body);
  return reply;
}

std::string connection_failure(const std::string& url, const Context& ctx) {
  Transfer transfer(url, ctx);
  transfer.set(CURLOPT_CONNECT_ONLY, 1L);
  transfer.set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  return transfer.perform({}).failure;
}

std::optional<double> asked_wait(const HttpReply& reply) {
  if (const auto milliseconds = number_in(reply.header("retry-after-ms"))) return *milliseconds / 1000;
  const std::string after = reply.header("retry-after");
  if (const auto seconds = number_in(after)) return seconds;
  const std::time_t until = curl_getdate(after.c_str(), nullptr);
  if (until < 0) return {};
  const std::time_t sent = curl_getdate(reply.header("date").c_str(), nullptr);  // the server's clock may differ
  return std::max(0.0, std::difftime(until, sent < 0 ? std::time(nullptr) : sent));
}

void wait(double seconds, const Context& ctx) {
  using Steady = std::chrono::steady_clock;
  for (const auto end = Steady::now() + std::chrono::duration<double>(seconds); Steady::now() < end;) {
    ctx.throw_if_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

std::string origin_of(const std::string& url) {
  return part_of(url, CURLUPART_SCHEME) + "://" + part_of(url, CURLUPART_HOST) + ':' + part_of(url, CURLUPART_PORT);
}

std::string resolved_url(const std::string& base, const std::string& reference) {
  return part_of(base, CURLUPART_URL, reference);
}

std::string without_credentials(const std::string& url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string::npos) return url;
  const std::size_t host = scheme + 3;
  const std::size_t user_end = url.rfind('@', url.find('/', host));
  const std::string rest = url.substr(user_end == std::string::npos || user_end < host ? host : user_end + 1);
  return url.substr(0, host) + rest.substr(0, rest.find('?'));
}

bool is_plain_url(const std::string& url) {
  const std::string scheme = part_of(url, CURLUPART_SCHEME);
  return (scheme == "http" || scheme == "https") &&
         url.find_first_of(std::string_view("@?#\0", 4)) == std::string::npos;
}

std::string url_encoded(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return encoded.get();
}

std::string url_decoded(std::string_view text) {
  if (text.empty()) return "";
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

bool is_loopback(const std::string& host) {
  in_addr parsed{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && ::inet_pton(AF_INET, host.c_str(), &parsed) == 1);
}

}  // namespace andon
