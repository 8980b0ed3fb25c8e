// What the clients of outside services share.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "core/error.hpp"

namespace andon {

using Json = nlohmann::ordered_json;

/// A service gave no usable answer. Its caller can go on without it.
class ServiceError : public Error {
 public:
  /// The message is in whole sentences.
  explicit ServiceError(const std::string& message)
      : Error(ErrorCode::unavailable, message.ends_with('.') ? message.substr(0, message.size() - 1) : message, "") {}
};

/// Writes the JSON on one line, and replaces invalid UTF-8.
std::string compact(const Json& json);

/// These take a missing value, or one of another type, as empty: services differ in what they leave out.
std::string text_at(const Json& json, const char* pointer);
std::size_t count_at(const Json& json, const char* pointer);
const Json& list_at(const Json& json, const char* pointer);

/// Gives the key in that variable. It is empty if there is none. Throws ErrorCode::bad_usage if it could not go in a
/// header.
std::string key_in(const std::string& variable);

}  // namespace andon
