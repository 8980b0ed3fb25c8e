// The one request that every front end fills in, and the options by which it does so.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agents/request.hpp"
#include "api/agent_options.hpp"

namespace andon::api {

struct Request {
  RunRequest run;
  AgentOptions agents;
  ModelOptions models;
  Json plan;  // null, the path of a file, or the plans themselves
  std::optional<std::string> group_by;
  std::string out;
  std::uint64_t seed = 0;
  std::size_t threads = 0;  // 0 means all cores
};

/// Has the defaults, of which the environment gives some.
Request default_request();

enum Command : std::uint8_t { kRun = 1, kScore = 2, kProfile = 4 };

/// Who may give an option. Each may also give those that come before.
enum class Reach {
  anyone,  // a client of the HTTP API
  files,   // a client of MCP, whose paths are confined to a folder
  owner,   // the user of the command line or a library
};

struct Option {
  enum class Type { flag, text, column, columns, rows, count, number, source, path, params, plan };
  using Place = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
                             std::uint64_t*, std::optional<std::size_t>*, std::optional<double>*, std::optional<Kind>*,
                             Params*, Json*, RowRanges*>;

  std::string_view name;  // as a field; the flag has hyphens for its underscores
  Type type = Type::text;
  Place (*at)(Request& request) = nullptr;
  std::string_view value;  // what the help calls it
  unsigned commands = kRun;
  std::string_view group = "Options";
  std::string_view help;
  Reach reach = Reach::anyone;
  bool recorded = false;  // in run.json, since it says what was read and how
  /// A count's bounds hold for everyone. A number's bounds, and the most bytes of a text, hold for servers' clients.
  double least = 0;
  double most = 0;
  std::string_view choices;   // separated by spaces; the owner may also give any path to an option of that type
  std::string_view only_for;  // the names of the tasks that it suits, unless it suits all

  std::string flag() const;
  std::vector<std::string> choice_list() const;
  /// Throws ErrorCode::bad_usage. An empty text counts as not given, and a flag cannot be turned off.
  void set(Request& request, const Json& given) const;
};

std::span<const Option> options();
/// Throws ErrorCode::bad_usage.
const Option& option_named(std::string_view name);

/// Sets the fields that are options, and passes over any others.
Request with_fields(Request request, const Json& fields);
/// Gives the recorded options that differ from their defaults.
Json recorded_fields(const RunRequest& request);
/// Refuses options that contradict each other, or do not suit the request's task.
void require_suitable(const RunRequest& request, const Task& task);
void require_clear_model(const ModelOptions& models);

/// The lower layers name flags in their errors. This names the fields instead, for a front end that has no flags.
std::string with_field_names(std::string_view message);
/// Gives the field of the first flag that a message names, or else an empty text.
std::string field_named_in(std::string_view message);

}  // namespace andon::api
