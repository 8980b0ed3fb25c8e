#include "serve/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "serve/fields.hpp"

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
    if (known.contains(name) && known[name]["type"] == "array") {
      call.fields[name].push_back(text);
    } else {
      call.fields[name] = known.contains(name) ? typed_field(text, known[name]) : Json(text);
    }
  }
  call.fields = checked_fields(call.fields, route.query);
  if (!route.body.is_null()) call.fields.update(checked_fields(json_body(call.body(kMebibytes)), route.body));
}

}  // namespace andon::serve
