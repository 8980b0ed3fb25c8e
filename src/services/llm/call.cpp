#include "services/llm/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "services/llm/dialect.hpp"

namespace andon {
namespace {

// As the official clients have them.
constexpr int kRetries = 2;
constexpr double kFirstWait = 0.5;  // seconds
constexpr double kLongestWait = 120;

constexpr int kLoadingSeconds = 120;
constexpr std::size_t kShortestSecret = 8;  // a shorter key is a placeholder, which may well be a word of a reply
constexpr std::array kQuotaCodes{"insufficient_quota",
                                 "credit_balance_exhausted",
                                 "organization_usage_limit_exceeded",
                                 "organization_spend_limit_exceeded",
                                 "project_spend_limit_exceeded",
                                 "enforced_spend_limit_reached",
                                 "billing_error"};

Json body_of(const HttpReply& reply) try { return parse_json(reply.body); } catch (const std::exception&) {
  return {};
}

class Failure {
 public:
  Failure(const Endpoint& endpoint, const std::string& key, const HttpReply& reply, const Json& body)
      : endpoint_(endpoint), has_key_(!key.empty()), reply_(reply), body_(body) {
    for (const char* place : {"/error/message", "/error", "/message", "/detail"}) {
      if (said_.empty()) said_ = shortened(replaced(text_at(body, place), key, "[key]"), 300);
    }
  }

  bool loading() const { return reply_.status == 503 && has_code("unavailable_error"); }

  bool worth_retrying() const {
    if (out_of_quota() || lacks_vision()) return false;
    if (const std::string hint = reply_.header("x-should-retry"); hint == "true" || hint == "false")
      return hint == "true";
    return !reply_.failure.empty() || reply_.status == 408 || reply_.status == 409 || reply_.status == 429 ||
           reply_.status >= 500;
  }

  [[noreturn]] void raise() const {
    const auto [cause, remedy] = in_words();
    const std::string message = fmt::format("The model '{}' at {} {}{}. {}.", endpoint_.model, endpoint_.url, cause,
                                            said_.empty() ? "" : " (it said: " + said_ + ')', remedy);
    const bool of_this_request = reply_.status == 400 || reply_.status == 413 || reply_.status == 422 || lacks_vision();
    if (of_this_request) throw ServiceError(message);
    throw EndpointDown(message);
  }

 private:
  bool has_code(std::string_view code) const {
    return std::ranges::any_of(std::array{"/error/type", "/error/code", "/error/details/error_code"},
                               [&](const char* place) { return text_at(body_, place) == code; });
  }

  bool out_of_quota() const {
    return reply_.status == 402 || std::ranges::any_of(kQuotaCodes, [&](const char* code) { return has_code(code); });
  }

  bool lacks_vision() const { return said_.find("image input is not supported") != std::string::npos; }

  std::pair<std::string, std::string> in_words() const {
    const long status = reply_.status;
    if (reply_.timed_out) return {"did not answer in time", "Check the server, or raise the endpoint's timeout"};
    if (!reply_.failure.empty())
      return {"cannot be reached: " + reply_.failure, "Check the address, and that the server runs"};
    if (out_of_quota()) return {"has no quota left", "Add credit to the account, or choose another endpoint"};
    if (lacks_vision()) return {"takes no images", "Choose a vision model; llama.cpp needs its projector too"};
    if (status == 401 || status == 403) {
      if (has_key_) return {"refused the key", "Check $" + endpoint_.key_variable + ", and that it may use this model"};
      return {"needs a key", endpoint_.key_variable.empty() ? "Name its variable as the endpoint's key_env"
                                                            : "Set $" + endpoint_.key_variable};
    }
    if (status == 404 || has_code("model_not_found"))
      return {"is unknown there", "Check the model's name, that it was pulled, and that the address ends in /v1"};
    if (status == 413 || has_code("exceed_context_size_error") || has_code("context_length_exceeded"))
      return {"cannot take so long a request", "Give it a context of 8,192 tokens or more"};
    if (status == 429) return {"is limiting the rate", "Try again later"};
    if (status >= 500) return {fmt::format("failed with status {}", status), "Try again later"};
    if (status >= 400)
      return {fmt::format("refused the request with status {}", status), "Check the endpoint's api and options"};
    if (status < 300 && !said_.empty()) return {"failed", "Try again later"};
    return {fmt::format("answered {} with something that is no model's reply", status),
            "Check the address and the endpoint's api"};
  }

  const Endpoint& endpoint_;
  bool has_key_;
  const HttpReply& reply_;
  const Json& body_;
  std::string said_;
};

/// The wait is shortened at random, so that clients which failed together do not return together.
double usual_wait(int retries) {
  std::random_device random;
  return std::ldexp(kFirstWait, retries) * std::uniform_real_distribution(0.75, 1.0)(random);
}

ChatReply without_key(ChatReply reply, const std::string& key) {
  if (key.size() < kShortestSecret) return reply;
  reply.text = replaced(reply.text, key, "[key]");
  for (Citation& citation : reply.citations)
    citation = {replaced(citation.url, key, "[key]"), replaced(citation.title, key, "[key]")};
  return reply;
}

/// `read` gives nothing for a body that is no answer.
template <class Read>
auto with_retries(const Endpoint& endpoint, const std::string& key, const ApiRequest& http, Read read,
                  const Context& ctx) {
  for (int retries = 0, loading = 0;;) {
    const HttpReply reply = send(http, ctx);
    const Json body = body_of(reply);
    if (reply.failure.empty() && reply.status / 100 == 2) {
      if (auto answer = read(body)) return std::move(*answer);
    }
    const Failure failure(endpoint, key, reply, body);
    if (failure.loading() && ++loading <= kLoadingSeconds) {
      wait(1, ctx);
      continue;
    }
    const double seconds = asked_wait(reply).value_or(usual_wait(retries));
    if (++retries > kRetries || seconds > kLongestWait || !failure.worth_retrying()) failure.raise();
    wait(seconds, ctx);
  }
}

}  // namespace

ChatReply call(const Endpoint& endpoint, const ChatRequest& request, const Context& ctx) {
  const std::string key = key_in(endpoint.key_variable);
  const auto read = [&](const Json& body) { return chat_reply(endpoint.api, body); };
  return without_key(with_retries(endpoint, key, http_request(endpoint, key, request, ctx.seed), read, ctx), key);
}

EmbeddingReply call(const Endpoint& endpoint, std::span<const std::string> texts, const Context& ctx) {
  const std::string key = key_in(endpoint.key_variable);
  const auto read = [&](const Json& body) { return embeddings_reply(body, texts.size()); };
  return with_retries(endpoint, key, embeddings_request(endpoint, key, texts), read, ctx);
}

}  // namespace andon
