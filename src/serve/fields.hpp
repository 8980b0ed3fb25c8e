// The part of JSON Schema that the OpenAPI document and the MCP tools use for their arguments.
#pragma once

#include "api/options.hpp"
#include "serve/exchange.hpp"

namespace andon::serve {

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
