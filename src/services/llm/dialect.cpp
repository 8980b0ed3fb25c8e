#include "services/llm/dialect.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace andon {
namespace {

/// The services refuse bounds that they cannot enforce, so callers check those themselves.
Json without(Json schema, std::initializer_list<const char*> bounds) {
  for (const char* bound : bounds) schema.erase(bound);
  if (schema.contains("items")) schema["items"] = without(schema["items"], bounds);
  for (const char* parts : {"properties", "anyOf"}) {
    if (!schema.contains(parts)) continue;
    for (Json& part : schema[parts]) part = without(part, bounds);
  }
  return schema;
}

Json strict_format(const Endpoint& endpoint, const ChatRequest& request) {
  const Json schema = endpoint.api == Api::local ? request.schema : without(request.schema, {"maxLength", "pattern"});
  return {{"name", request.purpose}, {"schema", schema}, {"strict", true}};
}

Json image_part(Api api, const ChatImage& image) {
  const std::string data = base64(image.bytes);
  if (api == Api::anthropic)
    return {{"type", "image"}, {"source", {{"type", "base64"}, {"media_type", image.media_type}, {"data", data}}}};
  const std::string url = "data:" + image.media_type + ";base64," + data;
  if (api == Api::openai_responses) return {{"type", "input_image"}, {"image_url", url}, {"detail", "auto"}};
  return {{"type", "image_url"}, {"image_url", {{"url", url}}}};
}

Json messages_json(Api api, const ChatRequest& request) {
  Json messages = Json::array();
  for (const Message& message : request.messages) {
    Json parts = Json::array();
    for (const ChatImage& image : message.images) parts.push_back(image_part(api, image));
    parts.push_back({{"type", api == Api::openai_responses ? "input_text" : "text"}, {"text", message.text}});
    messages.push_back({{"role", message.from_model ? "assistant" : "user"},
                        {"content", message.images.empty() ? Json(message.text) : parts}});
  }
  return messages;
}

Json completions_body(const Endpoint& endpoint, const ChatRequest& request, std::uint64_t seed) {
  Json body{{"messages", messages_json(endpoint.api, request)}};
  if (!request.system.empty())
    body["messages"].insert(body["messages"].begin(), Json{{"role", "system"}, {"content", request.system}});
  // Ollama ignores the newer name, and OpenAI's reasoning models refuse the older.
  body[endpoint.api == Api::local ? "max_tokens" : "max_completion_tokens"] = endpoint.most_output_tokens;
  if (endpoint.api == Api::local) body["seed"] = 1 + seed % INT32_MAX;
  if (!endpoint.effort.empty()) body["reasoning_effort"] = endpoint.effort;
  if (!request.schema.is_null())
    body["response_format"] = {{"type", "json_schema"}, {"json_schema", strict_format(endpoint, request)}};
  return body;
}

Json responses_body(const Endpoint& endpoint, const ChatRequest& request) {
  Json body{{"input", messages_json(endpoint.api, request)},
            {"max_output_tokens", endpoint.most_output_tokens},
            {"store", false}};
  if (!request.system.empty()) body["instructions"] = request.system;
  if (!endpoint.effort.empty()) body["reasoning"]["effort"] = endpoint.effort;
  if (!request.schema.is_null()) (body["text"]["format"] = strict_format(endpoint, request))["type"] = "json_schema";
  if (request.search_web) {
    body["tools"] = Json::array({{{"type", "web_search"}, {"search_context_size", "low"}}});
    body["max_tool_calls"] = 2;
  }
  return body;
}

Json anthropic_body(const Endpoint& endpoint, const ChatRequest& request) {
  Json body{{"messages", messages_json(endpoint.api, request)}, {"max_tokens", endpoint.most_output_tokens}};
  if (!request.system.empty()) body["system"] = request.system;
  if (!endpoint.effort.empty()) body["output_config"]["effort"] = endpoint.effort;
  if (!request.schema.is_null()) {
    body["output_config"]["format"] = {
        {"type", "json_schema"},
        {"schema", without(request.schema, {"minimum", "maximum", "maxLength", "pattern", "minItems", "maxItems"})}};
  }
  return body;
}

std::optional<ChatReply> completions_reply(const Json& body) {
  if (list_at(body, "/choices").empty()) return {};
  ChatReply reply{.text = text_at(body, "/choices/0/message/content"),
                  .input_tokens = count_at(body, "/usage/prompt_tokens"),
                  .output_tokens = count_at(body, "/usage/completion_tokens")};
  const std::string reason = text_at(body, "/choices/0/finish_reason");
  const std::string refusal = text_at(body, "/choices/0/message/refusal");
  if (reason == "length") reply.ending = Ending::truncated;
  if (reason == "content_filter" || !refusal.empty()) {
    reply.ending = Ending::refused;
    reply.text = refusal;
  }
  return reply;
}

std::optional<ChatReply> responses_reply(const Json& body) {
  if (!body.contains("output") || text_at(body, "/status") == "failed") return {};
  ChatReply reply{.input_tokens = count_at(body, "/usage/input_tokens"),
                  .output_tokens = count_at(body, "/usage/output_tokens")};
  if (text_at(body, "/status") == "incomplete")
    reply.ending =
        text_at(body, "/incomplete_details/reason") == "content_filter" ? Ending::refused : Ending::truncated;
  for (const Json& item : list_at(body, "/output")) {
    const std::string phase = text_at(item, "/phase");  // any other is a remark on the way to the answer
    if (text_at(item, "/type") != "message" || !(phase.empty() || phase == "final_answer")) continue;
    for (const Json& part : list_at(item, "/content")) {
      if (text_at(part, "/type") == "refusal") reply.ending = Ending::refused;
      reply.text += text_at(part, "/text") + text_at(part, "/refusal");
      for (const Json& note : list_at(part, "/annotations")) {
        if (text_at(note, "/type") == "url_citation")
          reply.citations.push_back({text_at(note, "/url"), text_at(note, "/title")});
      }
    }
  }
  return reply;
}

std::optional<ChatReply> anthropic_reply(const Json& body) {
  if (text_at(body, "/type") != "message") return {};
  ChatReply reply{.input_tokens = count_at(body, "/usage/input_tokens") +
                                  count_at(body, "/usage/cache_creation_input_tokens") +
                                  count_at(body, "/usage/cache_read_input_tokens"),
                  .output_tokens = count_at(body, "/usage/output_tokens")};
  for (const Json& block : list_at(body, "/content")) {
    if (text_at(block, "/type") == "text") reply.text += text_at(block, "/text");
  }
  const std::string reason = text_at(body, "/stop_reason");
  if (reason == "refusal") reply.ending = Ending::refused;
  // Only a service's own tools pause a turn, and none is asked for.
  if (reason == "max_tokens" || reason == "model_context_window_exceeded" || reason == "pause_turn")
    reply.ending = Ending::truncated;
  return reply;
}

ApiRequest addressed_to(const Endpoint& endpoint, const std::string& key) {
  ApiRequest http{.url = endpoint.url, .seconds = endpoint.timeout_seconds};
  if (!key.empty())
    http.headers.push_back((endpoint.api == Api::anthropic ? "x-api-key: " : "Authorization: Bearer ") + key);
  return http;
}

}  // namespace

ApiRequest http_request(const Endpoint& endpoint, const std::string& key, const ChatRequest& request,
                        std::uint64_t seed) {
  ApiRequest http = addressed_to(endpoint, key);
  Json body{{"model", endpoint.model}};
  if (endpoint.temperature) body["temperature"] = *endpoint.temperature;
  if (endpoint.api == Api::anthropic) {
    http.url += "/messages";
    http.headers.emplace_back("anthropic-version: 2023-06-01");
    body.update(anthropic_body(endpoint, request));
  } else if (endpoint.api == Api::openai_responses) {
    http.url += "/responses";
    body.update(responses_body(endpoint, request));
  } else {
    http.url += "/chat/completions";
    body.update(completions_body(endpoint, request, seed));
  }
  http.json = compact(body);
  return http;
}

std::optional<ChatReply> chat_reply(Api api, const Json& body) {
  if (api == Api::anthropic) return anthropic_reply(body);
  return api == Api::openai_responses ? responses_reply(body) : completions_reply(body);
}

ApiRequest embeddings_request(const Endpoint& endpoint, const std::string& key, std::span<const std::string> texts) {
  ApiRequest http = addressed_to(endpoint, key);
  http.url += "/embeddings";
  http.json = compact({{"model", endpoint.model}, {"input", std::vector(texts.begin(), texts.end())}});
  return http;
}

std::optional<EmbeddingReply> embeddings_reply(const Json& body, std::size_t texts) {
  EmbeddingReply reply{std::vector<std::vector<float>>(texts), count_at(body, "/usage/prompt_tokens")};
  const auto is_float = [](const Json& value) { return value.is_number() && std::abs(value.get<double>()) < 1e15; };
  for (const Json& item : list_at(body, "/data")) {
    const std::size_t index = count_at(item, "/index");
    const Json& vector = list_at(item, "/embedding");
    if (index >= texts || !std::ranges::all_of(vector, is_float)) return {};
    vector.get_to(reply.vectors[index]);
  }
  for (const std::vector<float>& vector : reply.vectors) {
    if (vector.empty() || vector.size() != reply.vectors[0].size()) return {};
  }
  return reply;
}

}  // namespace andon
