// The part of JSON Schema that the OpenAPI document and the MCP tools use for their arguments.
#pragma once

#include "serve/exchange.hpp"

namespace andon::serve {

/// Drops nulls. Throws HttpError 400, naming the first field that is unknown, missing or wrong.
Json checked_fields(const Json& given, const Json& schema);

/// A query's text as the type that its schema names, where it can be read so.
Json typed_field(const std::string& text, const Json& schema);

/// Throws HttpError 400.
Json json_body(std::string_view body);

}  // namespace andon::serve
