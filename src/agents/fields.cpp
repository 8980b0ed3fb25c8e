#include "agents/fields.hpp"

#include <fmt/core.h>

#include "core/parsing.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

template <class T>
void take_field(const Json& fields, const char* name, std::optional<T>& into) {
  if (!fields.contains(name)) return;
  if (!fields[name].is_string() || !text_at(fields[name], "").empty()) into = fields[name].get<T>();
}

template <class T>
void give_field(Json& fields, const char* name, const std::optional<T>& value) {
  if (value) fields[name] = *value;
}

}  // namespace

RunRequest with_fields(RunRequest request, const Json& fields) {
  request.task = fields.value("task", "");
  if (const std::string kind = text_at(fields, "/kind"); !kind.empty()) {
    request.kind = kind_named(fold(kind));
    if (!request.kind) {
      throw Error(ErrorCode::bad_usage, fmt::format("--kind cannot be '{}'", shortened(kind)),
                  "Give table, series, graph or image");
    }
  }
  take_field(fields, "healthy", request.healthy);
  take_field(fields, "time", request.read.time);
  take_field(fields, "id", request.read.id);
  take_field(fields, "label", request.read.label);
  take_field(fields, "method", request.method);
  take_field(fields, "forecast", request.forecast);
  take_field(fields, "top", request.top);
  take_field(fields, "budget", request.budget_seconds);
  if (fields.contains("params")) fields["params"].get_to(request.method_params.values);
  request.read.ignore = fields.value("ignore", std::vector<std::string>());
  request.read.targets = fields.value("target", std::vector<std::string>());
  request.read.encoding = fields.value("encoding", request.read.encoding);
  request.read.date_order = fields.value("date_order", request.read.date_order);
  request.read.decimal = fields.value("decimal", request.read.decimal);
  request.false_alarm_rate = fields.value("false_alarm_rate", request.false_alarm_rate);
  return request;
}

Json fields_of(const RunRequest& request) {
  const ReadOptions& read = request.read;
  Json fields{{"data", request.data}};
  give_field(fields, "test", request.test);
  give_field(fields, "edges", read.edges);
  if (!request.task.empty()) fields["task"] = request.task;
  give_field(fields, "healthy", request.healthy);
  give_field(fields, "label", read.label);
  if (!read.targets.empty()) fields["target"] = read.targets;
  give_field(fields, "forecast", request.forecast);
  if (request.kind) fields["kind"] = name_of(*request.kind);
  give_field(fields, "time", read.time);
  give_field(fields, "id", read.id);
  if (!read.ignore.empty()) fields["ignore"] = read.ignore;
  if (read.encoding != ReadOptions().encoding) fields["encoding"] = read.encoding;
  if (!read.date_order.empty()) fields["date_order"] = read.date_order;
  if (!read.decimal.empty()) fields["decimal"] = read.decimal;
  if (request.false_alarm_rate != kUsualFalseAlarmRate) fields["false_alarm_rate"] = request.false_alarm_rate;
  give_field(fields, "budget", request.budget_seconds);
  return fields;
}

}  // namespace andon
