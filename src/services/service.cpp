#include "services/service.hpp"

#include <algorithm>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

const Json& value_at(const Json& json, const char* pointer) {
  static const Json nothing;
  const Json::json_pointer place(pointer);
  return json.contains(place) ? json.at(place) : nothing;
}

}  // namespace

std::string compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string text_at(const Json& json, const char* pointer) {
  const Json& value = value_at(json, pointer);
  return value.is_string() ? value.get<std::string>() : "";
}

std::size_t count_at(const Json& json, const char* pointer) {
  constexpr std::size_t kMost = 1'000'000'000;  // so that sums cannot wrap
  const Json& value = value_at(json, pointer);
  return value.is_number_unsigned() ? std::min(value.get<std::size_t>(), kMost) : 0;
}

const Json& list_at(const Json& json, const char* pointer) {
  static const Json empty = Json::array();
  const Json& value = value_at(json, pointer);
  return value.is_array() ? value : empty;
}

std::string key_in(const std::string& variable) {
  std::string key(trim(environment(variable.c_str())));
  if (std::ranges::all_of(key, [](unsigned char c) { return c > ' ' && c < 0x7F; })) return key;
  throw Error(ErrorCode::bad_usage, "The key in $" + variable + " holds a space, or a character that no key has",
              "Copy it again");
}

}  // namespace andon
