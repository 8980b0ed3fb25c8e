// How an agent speaks to its model: a prompt as the instructions, its data as JSON apart from them, and JSON back.
#pragma once

#include <map>
#include <memory>

#include "core/asset.hpp"
#include "services/llm/client.hpp"

namespace andon {

/// Texts by the names of their files, without the ending.
using Prompts = std::map<std::string, std::string, std::less<>>;

/// Gives the embedded ones, less those that `folder` replaces. Throws ErrorCode::bad_usage.
Prompts read_prompts(std::span<const Asset> embedded, const std::string& folder);

inline constexpr std::size_t kMostTaskBytes = 4000;  // that a model is sent

struct Question {
  std::string prompt;  // its name
  Json data;
  Json schema;
  std::map<std::string, std::string> insertions;  // for {{name}} in the prompt; never a user's or a model's text
  std::vector<ChatImage> images;
  /// Throws std::invalid_argument for an answer that has the schema's keys and is of no use all the same.
  std::function<void(const Json&)> check;
};

struct LlmRole {
  std::shared_ptr<ModelClient> client;
  Endpoint endpoint;
  std::shared_ptr<const Prompts> prompts;

  /// Gives an object that has each of the schema's keys and has passed the question's check. Any other answer is sent
  /// back once. Throws ServiceError.
  Json ask(const Question& question, const Context& ctx) const;
  /// Gives an agent's name: its model, and a digest of the endpoint, the prompts and whatever else steers it.
  std::string name(std::string_view role, const Json& steering = {}) const;
};

namespace schemas {

Json object(const Json& properties);
Json list(const Json& items, std::size_t least, std::size_t most);
Json text(std::size_t most);
/// A text that starts with a word and holds no braces. A small model else fills it with the punctuation of its JSON.
Json words(std::size_t most);
Json one_of(const std::vector<std::string>& names);
Json number();

}  // namespace schemas

/// Gives the first `most` of a list's texts, each cut to `bytes`.
std::vector<std::string> texts_in(const Json& list, std::size_t most, std::size_t bytes);

}  // namespace andon
