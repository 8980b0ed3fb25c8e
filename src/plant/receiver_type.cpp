#include "plant/receiver_type.hpp"

#include <fmt/core.h>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "services/http.hpp"
#include "services/mqtt.hpp"

namespace andon::plant {
namespace {

constexpr double kWebReplySeconds = 10;
constexpr std::size_t kMostNoticeBytes = 2000;
constexpr std::size_t kMostNamedAssets = 20;

bool is_web_url(const std::string& url) { return is_plain_url(url.substr(0, url.find('?'))); }

/// Some chat services give the wait only in the body.
double wait_in_body(const std::string& body) try {
  return parse_json(body).value("retry_after", 0.0);
} catch (const std::exception&) {
  return 0;
}

std::string url_in(const ConfigSection& section, std::string_view path) {
  const bool is_secret = section.has("url_env") || section.has("url_file");
  const char* key = section.has("url_file") ? "url_file" : is_secret || !section.has("url") ? "url_env" : "url";
  section.require(!is_secret || !section.has("url"), key, "excludes 'url'", "Give one of them");
  std::string url = is_secret ? std::string(trim(section.secret("url"))) : section.text("url");
  section.require(is_web_url(url), key,
                  url.empty() ? "is missing" : "gives no http:// or https:// address, or one with a password",
                  "Give the receiver's address");
  while (!path.empty() && url.ends_with('/')) url.pop_back();
  return url.ends_with(path) ? url : url.append(path);
}

std::string kind_in_words(const Json& message) {
  static const std::map<std::string, std::string> words{{"fault", "fault"},
                                                        {"sensor", "sensor trouble"},
                                                        {"stop", "unusual stop"},
                                                        {"anomaly", "alarm"},
                                                        {"conditions", "unfamiliar conditions"},
                                                        {"picture", "picture not checked"},
                                                        {"stuck", "stuck sensor"},
                                                        {"skipped", "skipped readings"},
                                                        {"unjudged", "rows not judged"},
                                                        {"outage", "outage of the watch"},
                                                        {"silence", "no readings"}};
  const std::string kind = text_at(message, "/kind");
  return words.contains(kind) ? words.at(kind) : kind;
}

}  // namespace

const std::vector<ReceiverType>& receiver_types() {
#define RECEIVER(name) name##_receiver(),
  static const std::vector<ReceiverType> all{
#include "plant/receivers.inc"
  };
#undef RECEIVER
  return all;
}

std::shared_ptr<line::Receiver> receiver_at(const std::string& url) {
  if (is_mqtt_url(url)) return mqtt_receiver_at(url);
  if (is_web_url(url)) return webhook_receiver_at(url);
  throw Error(ErrorCode::bad_usage, "--to is no mqtt://, mqtts://, http:// or https:// address, or holds a password",
              "Give a webhook's token as $ANDON_WEBHOOK_TOKEN");
}

Notice notice_of(const Json& message) {
  const std::string state = text_at(message, "/state");
  const std::string severity = text_at(message, "/severity");
  const std::string item = text_at(message, "/item");
  const std::vector<std::string> others = message.value("others", std::vector<std::string>());
  std::string title =
      fmt::format("{}{}: {}", text_at(message, "/asset"),
                  others.empty() ? "" : " and " + counted(others.size(), "other asset"), kind_in_words(message));
  if (!item.empty() && others.empty()) title += " at " + item;
  if (const std::string name = text_at(message, "/name"); !name.empty()) title += fmt::format(" like '{}'", name);
  if (!severity.empty() && severity != kSeverities[0]) title += fmt::format(", {} severity", severity);
  if (message.contains("unanswered_minutes")) {
    title += ", unanswered for " + counted(count_at(message, "/unanswered_minutes"), "minute");
  } else if (state == "closed" && is_over(message)) {
    title += ", is over";
  } else if (state == "interrupted") {
    title += ", can no longer be followed";
  } else if (state == "updated") {
    title += text_at(message, "/reopened").empty() ? ", has changed" : ", has reopened";
  }
  std::string text = text_at(message, "/text");
  const auto add = [&](std::string_view lead, const std::string& more) {
    if (more.empty()) return;
    text += fmt::format("{} {}{}", text.ends_with('.') ? "" : ".", lead, more);
  };
  add("", state == "updated" ? text_at(message, "/reopened") : "");
  add("The others: ", others.empty() ? "" : quoted_list(others, kMostNamedAssets) + '.');
  add("Note: ", text_at(message, "/note"));
  return {shortened(title, 300), shortened(text, kMostNoticeBytes), text_at(message, "/link")};
}

bool is_over(const Json& message) {
  const std::string status = text_at(message, "/status");
  const bool is_part = message["kind"] == "anomaly" && message.contains("item");
  return (message["state"] == "closed" && !is_part) || status == "shelved" || status == "no_fault";
}

WebTarget::WebTarget(std::string url, std::string name, std::string token)
    : url_(std::move(url)), name_(std::move(name) + " at " + origin_of(url_)), token_(std::move(token)) {}

WebTarget::WebTarget(const ConfigSection& section, const std::string& name, std::string_view path)
    : WebTarget(url_in(section, path), name, std::string(trim(section.secret("token")))) {}

line::Refusal WebTarget::post(const std::string& json, const Context& ctx) const {
  ApiRequest request{.url = url_, .json = json, .seconds = kWebReplySeconds};
  if (!token_.empty()) request.headers = {"Authorization: Bearer " + token_};
  const HttpReply reply = send(request, ctx);
  const long status = reply.status;
  if (status / 100 == 2) return {};
  if (status == 0) throw ServiceError(fmt::format("{} is out of reach: {}.", name_, reply.failure));
  if (status / 100 == 3)
    return {fmt::format("{} redirects with status {}. Give its new address.", name_, status),
            asked_wait(reply).value_or(0), false};
  const bool is_busy = status == 408 || status == 429 || (status >= 502 && status <= 504);
  return {fmt::format("{} answers with status {}.", name_, status),
          asked_wait(reply).value_or(wait_in_body(reply.body)), !is_busy};
}

std::string WebTarget::check(const Context& ctx) const {
  if (const std::string failure = connection_failure(url_, ctx); !failure.empty())
    throw ServiceError(fmt::format("{} is out of reach: {}.", name_, failure));
  return name_ + " takes a connection";
}

}  // namespace andon::plant
