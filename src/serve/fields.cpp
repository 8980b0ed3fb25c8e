#include "serve/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/parsing.hpp"
#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostFieldBytes = 20'000;

/// Empty if it fits.
std::string fault_of(const Json& value, const Json& schema) {
  const std::string type = schema["type"];
  const bool is_number = type == "integer" || type == "number";
  if (type == "integer" ? !value.is_number_integer() : value.type_name() != type) return "must be of the type " + type;
  if (schema.contains("enum") && std::ranges::count(schema["enum"], value) == 0)
    return "must be one of " + compact(schema["enum"]);
  if (is_number &&
      (value.get<double>() < schema["minimum"].get<double>() || value.get<double>() > schema["maximum"].get<double>()))
    return fmt::format("must lie from {} to {}", compact(schema["minimum"]), compact(schema["maximum"]));
  if (type == "string") {
    const auto& text = value.get_ref<const std::string&>();
    const std::size_t most = schema.value("maxLength", kMostFieldBytes);
    if (text.size() > most) return fmt::format("has over {} bytes", most);
    if (text.find('\0') != std::string::npos) return "holds a NUL";
  }
  for (std::size_t i = 0; type == "array" && i < value.size(); ++i) {
    if (const std::string fault = fault_of(value[i], schema["items"]); !fault.empty())
      return "has an item that " + fault;
  }
  return "";
}

}  // namespace

Json checked_fields(const Json& given, const Json& schema) {
  if (!given.is_object()) throw HttpError(400, "The fields must be a JSON object.");
  const Json& properties = schema["properties"];
  Json fields = Json::object();
  for (const auto& [name, value] : given.items()) {
    if (!properties.contains(name)) {
      std::vector<std::string> known;
      for (const auto& property : properties.items()) known.push_back(property.key());
      throw HttpError(400,
                      fmt::format("The field '{}' is unknown. {}", shortened(name),
                                  known.empty() ? "There are none." : "There are " + quoted_list(known, 30) + '.'),
                      shortened(name));
    }
    if (value.is_null()) continue;
    if (const std::string fault = fault_of(value, properties[name]); !fault.empty())
      throw HttpError(400, fmt::format("The field '{}' {}.", name, fault), name);
    fields[name] = value;
  }
  for (const Json& name : list_at(schema, "/required")) {
    if (!fields.contains(name))
      throw HttpError(400, fmt::format("The field '{}' is missing.", name.get<std::string>()), name);
  }
  return fields;
}

Json typed_field(const std::string& text, const Json& schema) {
  if (schema["type"] == "string") return text;
  Json value = text.size() < 40 ? Json::parse(text, nullptr, false) : Json(text);
  return value.is_discarded() ? Json(text) : value;
}

Json json_body(std::string_view body) try {
  return trim(body).empty() ? Json::object() : parse_json(body);
} catch (const std::exception& error) {
  throw HttpError(400, fmt::format("The body is not JSON: {}.", cause_of(error)), "body");
}

}  // namespace andon::serve
