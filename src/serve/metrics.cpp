#include "serve/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/board.hpp"

namespace andon::serve {
namespace {

std::string family(std::string_view name, std::string_view help) {
  return fmt::format("# HELP andon_{0} {1}\n# TYPE andon_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

std::string asset_metrics(const Json& assets) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help,
                       const std::function<std::size_t(const Json&)>& value) {
    text += family(name, help);
    for (const Json& asset : assets)
      text += fmt::format("andon_{}{{asset=\"{}\"}} {}\n", name,
                          replaced(replaced(asset["name"], "\\", "\\\\"), "\"", "\\\""), value(asset));
  };
  const auto at = [](const char* key) { return [key](const Json& asset) { return asset.value(key, std::size_t{0}); }; };
  add("rows_total", "Rows or images scored.", at("rows"));
  add("alarms_total", "Rows or images that alarmed.", at("alarms"));
  add("events_total", "Events raised.", at("events_raised"));
  add("malformed_total", "Messages that could not be read.", at("malformed"));
  add("repeated_total", "Rows that came twice.", at("repeated"));
  add("late_rows", "Rows that came too late.", at("late"));
  add("undelivered_events", "Events that wait for the broker or the webhook.", at("undelivered"));
  add("model_version", "The version in use.", at("version"));
  add("watched", "1 while a watch runs.", [](const Json& asset) { return asset["watched"] == true ? 1 : 0; });
  add("light", "0 is green, 1 amber, 2 red, and 3 not watched yet.", [](const Json& asset) {
    constexpr std::array<std::string_view, 3> kLights{"green", "amber", "red"};
    return std::ranges::find(kLights, text_at(asset, "/light")) - kLights.begin();
  });
  return text;
}

}  // namespace

void RequestMetrics::add(const std::string& operation, int status, double seconds) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{operation, status}];
  seconds_[operation] += seconds;
}

std::string RequestMetrics::text(const line::StateStore& state_store) const {
  std::string text = asset_metrics(board_json(state_store)["assets"]) + family("runs", "Runs by their status.");
  for (const Database::Row& row : state_store.db().run("SELECT status, count(*) FROM runs GROUP BY status"))
    text += fmt::format("andon_runs{{status=\"{}\"}} {}\n", row[0], row[1]);
  const std::scoped_lock lock(mutex_);
  text += family("http_requests_total", "Requests answered.");
  for (const auto& [key, count] : requests_)
    text += fmt::format("andon_http_requests_total{{operation=\"{}\",code=\"{}\"}} {}\n", key.first, key.second, count);
  text += family("http_seconds_total", "Time spent on requests.");
  for (const auto& [operation, seconds] : seconds_)
    text += fmt::format("andon_http_seconds_total{{operation=\"{}\"}} {}\n", operation, seconds);
  return text;
}

}  // namespace andon::serve
