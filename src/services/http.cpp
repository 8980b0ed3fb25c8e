#include "services/http.hpp"

#include <curl/curl.h>

#include <exception>
#include <memory>

#include "core/text.hpp"
#include "core/version.hpp"

namespace andon {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kSilentSeconds = 60;

struct Transfer {
  const HttpRequest& request;
  const Context& ctx;
  std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
  std::exception_ptr thrown;

  long status() const {
    long code = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }
};

std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t count, Transfer* transfer) try {
  if (transfer->status() / 100 == 2) transfer->request.receive(transfer->status(), {bytes, count});
  return count;
} catch (...) {
  transfer->thrown = std::current_exception();
  return 0;
}

int on_tick(Transfer* transfer, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
            curl_off_t /*unused*/) {
  return transfer->ctx.cancelled && transfer->ctx.cancelled() ? 1 : 0;
}

}  // namespace

HttpReply send(const HttpRequest& request, const Context& ctx) {
  Transfer transfer{request, ctx};
  CURL* curl = transfer.curl.get();
  if (curl == nullptr) throw std::bad_alloc();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, std::string("andon/").append(version()).c_str());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  if (!request.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
  if (request.from > 0) curl_easy_setopt(curl, CURLOPT_RANGE, (std::to_string(request.from) + '-').c_str());
  if (request.receive) {
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  } else {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  }

  const CURLcode outcome = curl_easy_perform(curl);
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);
  ctx.throw_if_cancelled();
  HttpReply reply{transfer.status(), outcome == CURLE_OK ? "" : curl_easy_strerror(outcome)};
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    reply.headers[fold(header->name)] = header->value;
  }
  return reply;
}

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
    return std::string(text == nullptr ? "" : text);
  };
  return part(CURLUPART_SCHEME) + "://" + part(CURLUPART_HOST) + ':' + part(CURLUPART_PORT);
}

}  // namespace andon
