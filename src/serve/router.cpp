#include "serve/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/parsing.hpp"
#include "core/text.hpp"

namespace andon::serve {
namespace {

std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments;
  for (const auto& part : std::views::split(path, '/')) segments.emplace_back(part.begin(), part.end());
  return segments;
}

std::optional<std::map<std::string, std::string>> match(std::string_view pattern,
                                                        std::span<const std::string_view> path) {
  const std::vector<std::string_view> wanted = segments_of(pattern);
  if (wanted.size() != path.size()) return {};
  std::map<std::string, std::string> named;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{') && !path[i].empty()) {
      named.emplace(wanted[i].substr(1, wanted[i].size() - 2), path[i]);
    } else if (wanted[i] != path[i]) {
      return {};
    }
  }
  return named;
}

constexpr std::size_t kMostFieldBytes = 20'000;

/// Says how the value breaks the schema. The text is empty if it fits.
std::string fault_of(const Json& value, const Json& schema) {
  if (schema.contains("anyOf")) return fault_of(value, schema["anyOf"][value.is_array() ? 1 : 0]);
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
  const char* of_items = type == "array" ? "items" : "additionalProperties";
  if (!value.is_structured() || !schema.contains(of_items)) return "";
  for (const Json& item : value) {
    if (const std::string fault = fault_of(item, schema[of_items]); !fault.empty()) return "has an item that " + fault;
  }
  return "";
}

/// A viewer may read. Anything else needs an engineer, unless its "x-role" says otherwise.
plant::Role role_of(const std::string& method, const Json& operation) {
  const auto named =
      std::ranges::find(plant::kRoleNames, operation.value("x-role", method == "get" ? "viewer" : "engineer"));
  return named == plant::kRoleNames.end() ? plant::Role::engineer
                                          : static_cast<plant::Role>(named - plant::kRoleNames.begin());
}

Json schema_of(const api::Option& option) {
  using Type = api::Option::Type;
  Json schema{{"type", "string"}, {"description", api::with_field_names(option.help)}};
  if (option.type == Type::rows) {
    const Json one{{"type", "string"}};
    return {{"anyOf", Json::array({one, Json{{"type", "array"}, {"items", one}}})},
            {"description", schema["description"]}};
  }
  if (option.type == Type::flag) schema["type"] = "boolean";
  if (option.type == Type::params)
    schema.update(
        {{"type", "object"}, {"additionalProperties", {{"type", "number"}, {"minimum", -1e300}, {"maximum", 1e300}}}});
  if (option.type == Type::columns) schema.update({{"type", "array"}, {"items", {{"type", "string"}}}});
  if (option.type == Type::plan)
    schema.update({{"type", "array"},
                   {"description", "Run these plans, such as the `plan` of a run.json"},
                   {"items", {{"type", "object"}}}});
  if (option.type == Type::number)
    schema.update({{"type", "number"}, {"minimum", option.least}, {"maximum", option.most}});
  const auto most = static_cast<std::uint64_t>(std::min(option.most, 0x1p53));  // which any client's numbers can hold
  if (option.type == Type::count)
    schema.update({{"type", "integer"}, {"minimum", static_cast<std::uint64_t>(option.least)}, {"maximum", most}});
  if (option.type == Type::text && most > 0) schema["maxLength"] = most;
  if (!option.choices.empty()) schema["enum"] = option.choice_list();
  return schema;
}

void add_options(Json& node, api::Reach reach) {
  if (!node.is_structured()) return;
  for (Json& child : node) add_options(child, reach);
  if (!node.contains("x-options")) return;
  const std::string name = node["x-options"];
  const api::Command command = name == "run" ? api::kRun : name == "score" ? api::kScore : api::kProfile;
  const Json without = list_at(node, "/x-without");
  node.erase("x-options");
  node.erase("x-without");
  for (const api::Option& option : api::options()) {
    if ((option.commands & command) == 0 || option.reach > reach || std::ranges::count(without, Json(option.name)) > 0)
      continue;
    if (node.contains("properties")) {
      node["properties"][option.name] = schema_of(option);
    } else {
      node["parameters"].push_back({{"name", option.name}, {"in", "query"}, {"schema", schema_of(option)}});
    }
  }
}

}  // namespace

const Json& openapi_document() {
  static const Json document = document_with_options(served_asset("openapi.json"), api::Reach::anyone);
  return document;
}

Router::Router() {
  const Json& document = openapi_document();
  const auto resolved = [&](const Json& json) {
    return json.contains("$ref") ? document[Json::json_pointer(text_at(json, "/$ref").substr(1))] : json;
  };
  const Json::json_pointer body("/requestBody/content/application~1json/schema");
  for (const auto& [pattern, item] : document["paths"].items()) {
    for (const auto& [method, operation] : item.items()) {
      if (method == "parameters") continue;
      // A route with a `security` of its own is open, or checks the caller itself.
      Route route{
          method, pattern, operation["operationId"], operation.contains("security"), {{"properties", Json::object()}}};
      for (const Json& listed : list_at(operation, "/parameters")) {
        const Json parameter = resolved(listed);
        if (parameter["in"] == "query") route.query["properties"][text_at(parameter, "/name")] = parameter["schema"];
      }
      if (operation.contains(body) && !operation[body].contains("$ref")) route.body = operation[body];
      route.role = role_of(method, operation);
      routes_.push_back(std::move(route));
    }
  }
}

const Router::Route& Router::find(const std::string& method, const std::string& path, Call& call) const {
  const std::vector<std::string_view> segments = segments_of(path);
  const std::string wanted = method == "HEAD" ? "get" : fold(method);
  bool other_method = false;
  for (const Route& route : routes_) {
    auto named = match(route.pattern, segments);
    other_method |= named.has_value();
    if (!named || route.method != wanted) continue;
    call.path = std::move(*named);
    return route;
  }
  if (other_method) throw HttpError(405, fmt::format("{} does not take {}.", shortened(path), method));
  throw HttpError(404, fmt::format("There is no {}. /openapi.json lists the routes.", shortened(path)));
}

void Router::read_fields(const Route& route, const std::multimap<std::string, std::string>& query, Call& call) {
  const Json& known = route.query["properties"];
  for (const auto& [name, text] : query) {
    if (known.contains(name) && known[name].value("type", "array") == "array") {
      call.fields[name].push_back(text);
    } else {
      call.fields[name] = known.contains(name) ? typed_field(text, known[name]) : Json(text);
    }
  }
  call.fields = checked_fields(call.fields, route.query);
  if (!route.body.is_null()) call.fields.update(checked_fields(json_body(call.body(kMebibytes)), route.body));
}

Json document_with_options(std::string_view text, api::Reach reach) {
  Json document = Json::parse(text);
  add_options(document, reach);
  return document;
}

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
