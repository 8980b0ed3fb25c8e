// A request and its reply, apart from the library that carries them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "plant/role.hpp"
#include "services/service.hpp"

namespace andon::serve {

inline constexpr std::size_t kMebibytes = std::size_t{1} << 20U;

class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& message, std::string at = "")
      : std::runtime_error(message), status(code), field(std::move(at)) {}

  int status;
  std::string field;
};

struct Caller {
  std::string name;  // is empty for the server's own token
  plant::Role role = plant::Role::viewer;
};

struct Call {
  using Sink = std::function<void(std::string_view piece)>;
  using NextPart = std::function<void(const std::string& field, const std::string& file)>;

  std::map<std::string, std::string> path;  // by the names in braces
  Json fields = Json::object();             // of the query and a JSON body, checked against the OpenAPI document
  std::function<std::string(const char* name)> header;
  /// The body can be read once. `next_part` is for a form with files, and else empty. Throws HttpError past `most`.
  std::function<void(std::size_t most, const Sink& sink, const NextPart& next_part)> read;
  Caller caller;

  /// Gives the name under which an answer is recorded. That of a named token goes before the field `by`.
  std::string by() const { return caller.name.empty() ? fields.value("by", "A program") : caller.name; }
  std::string body(std::size_t most) const {
    std::string whole;
    read(most, [&](std::string_view piece) { whole += piece; }, {});
    return whole;
  }
};

struct Reply {
  Reply(const Json& json, int code = 200) : status(code), body(compact(json)) {}  // NOLINT(*-explicit-*)
  Reply(std::string bytes, std::string media) : type(std::move(media)), body(std::move(bytes)) {}

  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::map<std::string, std::string> headers;
};

/// A handler's key is the document's operationId.
using Handlers = std::map<std::string, std::function<Reply(const Call&)>>;

/// Gives an embedded file of assets/serve or assets/console. It is empty if there is none.
std::string_view served_asset(std::string_view name);
std::string media_type_of(std::string_view name);

}  // namespace andon::serve
