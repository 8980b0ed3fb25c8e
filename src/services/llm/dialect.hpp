// How each API spells a request and a reply.
#pragma once

#include <span>

#include "services/http.hpp"
#include "services/llm/chat.hpp"

namespace andon {

/// The request has the endpoint's limit on output and its timeout.
ApiRequest http_request(const Endpoint& endpoint, const std::string& key, const ChatRequest& request,
                        std::uint64_t seed);

/// Gives nothing if the body is no reply of that API.
std::optional<ChatReply> chat_reply(Api api, const Json& body);

/// Uses OpenAI's form, which llama.cpp and Ollama share.
ApiRequest embeddings_request(const Endpoint& endpoint, const std::string& key, std::span<const std::string> texts);
std::optional<EmbeddingReply> embeddings_reply(const Json& body, std::size_t texts);

}  // namespace andon
