#include "services/llm/client.hpp"

#include <fmt/core.h>

#include <chrono>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "services/llm/call.hpp"

namespace andon {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t kLeastOutput = 16;  // that the Responses API takes
constexpr double kCheckSeconds = 60;
constexpr std::size_t kBytesPerToken = 3;  // on the low side, for JSON
constexpr std::size_t kTokensPerImage = 1600;

double seconds_since(Steady::time_point start) { return std::chrono::duration<double>(Steady::now() - start).count(); }

std::size_t estimated_tokens(const Endpoint& endpoint, const ChatRequest& request) {
  // A local server uses the schema only to steer its decoding.
  std::size_t bytes = request.system.size() + (endpoint.api == Api::local ? 0 : compact(request.schema).size());
  std::size_t images = 0;
  for (const Message& message : request.messages) {
    bytes += message.text.size();
    images += message.images.size();
  }
  return bytes / kBytesPerToken + images * kTokensPerImage;
}

Json sent_json(const ChatRequest& request) {
  Json sent{{"system", request.system}, {"messages", Json::array()}};
  for (const Message& message : request.messages) {
    Json json{{"role", message.from_model ? "assistant" : "user"}, {"text", message.text}};
    for (const ChatImage& image : message.images) json["images"].push_back(sha256(image.bytes));
    sent["messages"].push_back(std::move(json));
  }
  if (!request.schema.is_null()) sent["schema"] = request.schema;
  return sent;
}

Json reply_json(const ChatReply& reply) {
  Json json{{"text", reply.text},
            {"ending", reply.ending},
            {"input_tokens", reply.input_tokens},
            {"output_tokens", reply.output_tokens}};
  for (const Citation& citation : reply.citations)
    json["citations"].push_back({{"url", citation.url}, {"title", citation.title}});
  return json;
}

ChatReply reply_in(const Json& json) {
  ChatReply reply{text_at(json, "/text"), Json(text_at(json, "/ending")).get<Ending>(), count_at(json, "/input_tokens"),
                  count_at(json, "/output_tokens")};
  for (const Json& citation : list_at(json, "/citations"))
    reply.citations.push_back({text_at(citation, "/url"), text_at(citation, "/title")});
  return reply;
}

ChatRequest smallest_request(Endpoint& endpoint) {
  endpoint.most_output_tokens = kLeastOutput;
  endpoint.timeout_seconds = std::min(endpoint.timeout_seconds, kCheckSeconds);
  return {.purpose = "check", .messages = {{"Say OK."}}};
}

bool still_answers(Endpoint endpoint, const Context& ctx) try {
  const ChatRequest request = smallest_request(endpoint);
  call(endpoint, request, ctx);
  return true;
} catch (const ServiceError&) {
  return false;
}

}  // namespace

std::size_t ModelClient::reserve(Endpoint& endpoint, std::size_t input_tokens) {
  std::unique_lock lock(mutex_);
  // Calls under way mostly use far less than they set aside.
  settled_.wait(lock,
                [&] { return reserved_ == 0 || tokens_ + input_tokens + endpoint.most_output_tokens <= token_cap_; });
  if (down_.contains(endpoint.name))
    throw ServiceError(fmt::format("The endpoint '{}' failed earlier in this run.", endpoint.name));
  if (tokens_ + input_tokens + kLeastOutput > token_cap_)
    throw ServiceError(fmt::format("The cap of {} leaves no room for the request. --llm-tokens raises it.",
                                   counted(token_cap_, "token")));
  endpoint.most_output_tokens = std::min(endpoint.most_output_tokens, token_cap_ - tokens_ - input_tokens);
  tokens_ += input_tokens + endpoint.most_output_tokens;
  reserved_ += input_tokens + endpoint.most_output_tokens;
  return input_tokens + endpoint.most_output_tokens;
}

void ModelClient::settle(Exchange exchange, std::size_t reserved) {
  const std::scoped_lock lock(mutex_);
  tokens_ = tokens_ - reserved + exchange.input_tokens + exchange.output_tokens;
  reserved_ -= reserved;
  settled_.notify_all();
  if (batch_) {
    exchange.sent = {};
    exchange.reply = std::string();
  }
  exchanges_.push_back(std::move(exchange));
}

ChatReply ModelClient::exchange(Endpoint endpoint, const ChatRequest& request, const Context& ctx) {
  const std::size_t estimate = estimated_tokens(endpoint, request);
  Exchange record{request.purpose, endpoint.name, endpoint.model, sent_json(request)};
  std::size_t reserved = 0;
  const auto ask = [&] {
    reserved = reserve(endpoint, estimate);
    try {
      ChatReply reply = call(endpoint, request, ctx);
      // Some servers give no counts, and the cap must hold all the same.
      if (reply.input_tokens == 0) reply.input_tokens = estimate;
      if (reply.output_tokens == 0) reply.output_tokens = reply.text.size() / kBytesPerToken;
      return reply_json(reply);
    } catch (const EndpointDown&) {
      if (batch_ && request.purpose != "check" && still_answers(endpoint, ctx)) throw;
      const std::scoped_lock lock(mutex_);
      down_.insert(endpoint.name);
      throw;
    }
  };
  const Steady::time_point start = Steady::now();
  try {
    ChatReply reply = reply_in(tape_->through(request.purpose, record.sent, ask, ctx));
    record.reply = reply.text;
    if (reply.ending != Ending::complete) record.failure = Json(reply.ending);
    record.input_tokens = reply.input_tokens;
    record.output_tokens = reply.output_tokens;
    record.seconds = seconds_since(start);
    settle(std::move(record), reserved);
    return reply;
  } catch (const std::exception& error) {
    record.failure = error.what();
    record.seconds = seconds_since(start);
    if (reserved > 0) settle(std::move(record), reserved);
    throw;
  }
}

ChatReply ModelClient::complete(const Endpoint& endpoint, const ChatRequest& request, const Context& ctx) {
  ChatReply reply = exchange(endpoint, request, ctx);
  if (reply.ending == Ending::refused) {
    throw ServiceError(fmt::format("The model '{}' declined to answer{}.", endpoint.model,
                                   reply.text.empty() ? "" : " (it said: " + shortened(reply.text, 200) + ')'));
  }
  if (reply.ending == Ending::truncated) {
    throw ServiceError(fmt::format(
        "The reply of '{}' was cut off after {}. Raise the endpoint's max_output_tokens or context, or --llm-tokens.",
        endpoint.model, counted(reply.output_tokens, "token")));
  }
  return reply;
}

void ModelClient::check(Endpoint endpoint, const Context& ctx) {
  ctx.progress("Checking " + endpoint.name);
  const ChatRequest request = smallest_request(endpoint);
  exchange(endpoint, request, ctx);
}

std::vector<std::vector<float>> ModelClient::embed(Endpoint endpoint, std::span<const std::string> texts,
                                                   const Context& ctx) {
  std::size_t estimate = 0;
  for (const std::string& text : texts) estimate += 1 + text.size() / kBytesPerToken;
  endpoint.most_output_tokens = 0;
  Exchange record{"embeddings", endpoint.name, endpoint.model};
  const std::size_t reserved = reserve(endpoint, estimate);
  const Steady::time_point start = Steady::now();
  EmbeddingReply reply;
  try {
    reply = call(endpoint, texts, ctx);
    record.input_tokens = reply.input_tokens > 0 ? reply.input_tokens : estimate;
  } catch (const std::exception& error) {
    record.failure = error.what();
  }
  record.seconds = seconds_since(start);
  settle(record, reserved);
  if (!record.failure.empty()) throw ServiceError(record.failure);
  return std::move(reply.vectors);
}

Json ModelClient::search(const std::string& service, const std::string& query, const std::function<Json()>& ask,
                         const Context& ctx) {
  Exchange record{.purpose = "search", .service = service, .sent = {{"query", query}}};
  const Steady::time_point start = Steady::now();
  Json found;
  try {
    record.reply = compact(found = tape_->through(service, record.sent, ask, ctx));
  } catch (const std::exception& error) {
    record.failure = error.what();
  }
  record.seconds = seconds_since(start);
  settle(record, 0);
  if (!record.failure.empty()) throw ServiceError(record.failure);
  return found;
}

std::vector<Exchange> ModelClient::exchanges() const {
  const std::scoped_lock lock(mutex_);
  return exchanges_;
}

}  // namespace andon
