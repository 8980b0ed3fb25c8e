#include "core/parsing.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace andon {

nlohmann::ordered_json parse_json(std::string_view text) {
  using Json = nlohmann::ordered_json;
  constexpr int kMostDepth = 32;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > kMostDepth)
      throw std::invalid_argument("it is nested more than " + std::to_string(kMostDepth) + " deep");
    return true;
  });
}

std::string cause_of(const std::exception& error) {
  std::string_view what = error.what();
  if (what.starts_with('[')) what.remove_prefix(what.find(']') + 1);
  return std::string(trim(what).substr(0, 160));
}

std::optional<Kind> kind_named(std::string_view name) {
  for (const Kind kind : kKinds) {
    if (name_of(kind) == name) return kind;
  }
  return {};
}

}  // namespace andon
