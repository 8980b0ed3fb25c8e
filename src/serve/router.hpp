// The OpenAPI document is the table of routes, and what checks their fields.
#pragma once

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

}  // namespace andon::serve
