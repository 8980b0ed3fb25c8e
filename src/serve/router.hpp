// The OpenAPI document is the table of routes, and what checks their fields.
#pragma once

#include "api/options.hpp"
#include "serve/exchange.hpp"

namespace andon::serve {

const Json& openapi_document();

class Router {
 public:
  struct Route {
    std::string method;
    std::string pattern;
    std::string operation;
    bool is_open = false;  // to anyone, without the token
    Json query;            // these two are schemas; the body's is null unless it is JSON with plain fields
    Json body;
    plant::Role role = plant::Role::engineer;  // the least that may call it
  };

  Router();

  const std::vector<Route>& routes() const { return routes_; }
  /// Sets the call's path. Throws HttpError 404 or 405.
  const Route& find(const std::string& method, const std::string& path, Call& call) const;
  /// Sets the call's fields, for which it may read the body. Throws HttpError.
  static void read_fields(const Route& route, const std::multimap<std::string, std::string>& query, Call& call);

 private:
  std::vector<Route> routes_;
};

// The part of JSON Schema that the OpenAPI document and the MCP tools use for their arguments.

/// Drops nulls. Throws HttpError 400, naming the first field that is unknown, missing or wrong.
Json checked_fields(const Json& given, const Json& schema);

/// Gives a query's text as the type that its schema names, where it can be read so.
Json typed_field(const std::string& text, const Json& schema);

/// Throws HttpError 400.
Json json_body(std::string_view body);

/// Parses the OpenAPI document or the MCP tools. Each object in it that has "x-options", which names a command, gains
/// that command's options: as its properties if it is a schema, and else as the parameters of its query. Any
/// "x-without" lists options to leave out.
Json document_with_options(std::string_view text, api::Reach reach);

}  // namespace andon::serve
