// A request to a language model and its reply, whatever the service.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "services/service.hpp"

namespace andon {

enum class Api { local, openai_chat, openai_responses, anthropic };

struct Endpoint {
  std::string name;
  Api api = Api::local;
  std::string url;  // up to and with /v1
  std::string model;
  std::string key_variable;  // may be empty
  double timeout_seconds = 600;
  std::size_t most_output_tokens = 0;
  std::optional<double> temperature;
  std::string effort;  // of reasoning; empty for the service's default

  bool operator==(const Endpoint&) const = default;
};

struct ChatImage {
  std::string media_type;  // image/png or image/jpeg
  std::string bytes;
};

struct Message {
  std::string text;
  bool from_model = false;
  std::vector<ChatImage> images;
};

struct ChatRequest {
  std::string purpose;  // a word for the record, and the schema's name
  std::string system;
  std::vector<Message> messages;
  Json schema;  // in OpenAI's strict form, perhaps with more bounds; null for plain text
  bool search_web = false;
};

struct Citation {
  std::string url;
  std::string title;
};

enum class Ending { complete, truncated, refused };

struct ChatReply {
  std::string text;
  Ending ending = Ending::complete;
  std::size_t input_tokens = 0;
  std::size_t output_tokens = 0;
  std::vector<Citation> citations;
};

struct EmbeddingReply {
  std::vector<std::vector<float>> vectors;  // one per text, all of one size
  std::size_t input_tokens = 0;
};

NLOHMANN_JSON_SERIALIZE_ENUM(Ending, {{Ending::complete, "complete"},
                                      {Ending::truncated, "truncated"},
                                      {Ending::refused, "refused"}})

}  // namespace andon
