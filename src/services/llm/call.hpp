// One call of a language model, with its retries.
#pragma once

#include <span>

#include "core/context.hpp"
#include "services/llm/chat.hpp"

namespace andon {

/// Later calls of that endpoint would fail too.
class EndpointDown : public ServiceError {
 public:
  using ServiceError::ServiceError;
};

/// Throws ServiceError, naming the cause and the remedy. Neither that nor the reply holds the key.
ChatReply call(const Endpoint& endpoint, const ChatRequest& request, const Context& ctx);
EmbeddingReply call(const Endpoint& endpoint, std::span<const std::string> texts, const Context& ctx);

}  // namespace andon
