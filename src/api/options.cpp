#include "api/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "tasks/forecast/forecast_model.hpp"
#include "tasks/task.hpp"

namespace andon::api {
namespace {

template <class Value>
Json json_of(const Value& value) {
  if constexpr (std::is_same_v<Value, Params>) {
    return value.values;
  } else if constexpr (std::is_same_v<Value, RowRanges>) {
    return value.texts.size() == 1 ? Json(value.texts[0]) : Json(value.texts);
  } else if constexpr (std::is_same_v<Value, Kind>) {
    return name_of(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json_of(*value) : Json();
  } else {
    return value;
  }
}

template <class Value>
void assign(Value& place, const Json& given) {
  if constexpr (std::is_same_v<Value, Params>) {
    given.get_to(place.values);
  } else if constexpr (std::is_same_v<Value, RowRanges>) {
    place.texts = given.is_array() ? given.get<std::vector<std::string>>() : std::vector{given.get<std::string>()};
  } else if constexpr (std::is_same_v<Value, std::optional<Kind>>) {
    place = kind_named(given.get<std::string>());
  } else if constexpr (requires { place.has_value(); }) {
    place = given.get<typename Value::value_type>();
  } else {
    place = given.get<Value>();
  }
}

/// Gives the options that differ from their defaults.
std::vector<std::pair<const Option*, Json>> given_options(const RunRequest& run) {
  Request request{.run = run};
  if (run.false_alarm_rate == kUsualFalseAlarmRate) request.run.false_alarm_rate.reset();
  Request blank;
  const auto value = [](const Option& option, Request& own) {
    return std::visit([](const auto* place) { return json_of(*place); }, option.at(own));
  };
  std::vector<std::pair<const Option*, Json>> given;
  for (const Option& option : options()) {
    if (Json own = value(option, request); own != value(option, blank)) given.emplace_back(&option, std::move(own));
  }
  return given;
}

/// Gives the option whose flag stands at that place of a message, or else null.
const Option* flag_at(std::string_view message, std::size_t at) {
  const std::string_view flag = message.substr(at, message.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", at) - at);
  const auto found = std::ranges::find(options(), flag, &Option::flag);
  const bool is_word = at == 0 || message[at - 1] == ' ';
  const bool is_command = std::ranges::count(message.substr(0, at), '`') % 2 == 1;
  return found != options().end() && is_word && !is_command ? &*found : nullptr;
}

}  // namespace

std::span<const Option> options() {
  using Type = Option::Type;
#define AT(member) [](Request& request) -> Option::Place { return &request.member; }
  static const std::vector<Option> all{
#include "api/options.inc"
  };
#undef AT
  return all;
}

const Option& option_named(std::string_view name) {
  const auto found = std::ranges::find(options(), name, &Option::name);
  if (found != options().end()) return *found;
  throw Error(ErrorCode::bad_usage, fmt::format("There is no option '{}'", shortened(name)), "");
}

Request default_request() {
  Request request;
  option_named("weights").set(request, environment("ANDON_WEIGHTS"));
  return request;
}

std::string Option::flag() const { return "--" + replaced(std::string(name), "_", "-"); }

std::vector<std::string> Option::choice_list() const {
  std::vector<std::string> list;
  for (const auto& word : std::views::split(choices, ' ')) list.emplace_back(word.begin(), word.end());
  return list;
}

void Option::set(Request& request, const Json& given) const {
  if (given.is_null() || (given.is_string() && given.get_ref<const std::string&>().empty()) ||
      (type == Type::flag && given == false))
    return;
  const bool is_choice = !choices.empty() && type != Type::path;
  const Json own = is_choice ? Json(fold(given.get<std::string>())) : given;
  if (type == Type::count &&
      (!given.is_number_integer() || given.get<double>() < least || given.get<double>() > most)) {
    throw Error(ErrorCode::bad_usage, flag() + " is out of range",
                most > 1e18 ? "Give a whole number that is not negative"
                            : fmt::format("Give a whole number from {:.0f} to {:.0f}", least, most));
  }
  if (is_choice && !data::listed(own.get<std::string>(), choices)) {
    throw Error(ErrorCode::bad_usage, fmt::format("{} cannot be '{}'", flag(), shortened(given.get<std::string>())),
                fmt::format("Give one of {}", fmt::join(choice_list(), ", ")));
  }
  std::visit([&](auto* place) { assign(*place, own); }, at(request));
}

Request with_fields(Request request, const Json& fields) {
  for (const Option& option : options()) {
    if (fields.contains(option.name)) option.set(request, fields[option.name]);
  }
  return request;
}

Json recorded_fields(const RunRequest& request) {
  Json fields = Json::object();
  for (auto& [option, value] : given_options(request)) {
    if (option->recorded) fields[option->name] = std::move(value);
  }
  return fields;
}

void require_suitable(const RunRequest& request, const Task& task) {
  require_consistent(request);
  for (const auto& [option, value] : given_options(request)) {
    if (!option->only_for.empty() && !data::listed(task.name, option->only_for))
      throw Error(ErrorCode::bad_usage, fmt::format("{} does not apply to {}", option->flag(), task.subject),
                  std::string(task.advice));
  }
}

void require_clear_model(const ModelOptions& models) {
  if (models.url.empty() != models.model.empty() || (!models.name.empty() && !models.url.empty()))
    throw Error(ErrorCode::bad_usage, "The language model is unclear", "Give --llm, or --llm-url with --llm-model");
  if (!models.record.empty() && !models.replay.empty())
    throw Error(ErrorCode::bad_usage, "--llm-replay excludes --llm-record", "Give one of them");
}

std::string with_field_names(std::string_view message) {
  std::string text;
  std::size_t done = 0;
  for (std::size_t at = message.find("--"); at != std::string_view::npos; at = message.find("--", at + 2)) {
    const Option* option = flag_at(message, at);
    if (option == nullptr) continue;
    text += fmt::format("{}'{}'", message.substr(done, at - done), option->name);
    done = at + option->flag().size();
  }
  return text.append(message.substr(done));
}

std::string field_named_in(std::string_view message) {
  for (std::size_t at = message.find("--"); at != std::string_view::npos; at = message.find("--", at + 2)) {
    if (const Option* option = flag_at(message, at)) return std::string(option->name);
  }
  return "";
}

}  // namespace andon::api
