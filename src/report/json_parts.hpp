// What run.json and score.json hold whatever the task.
#pragma once

#include <span>
#include <string>

#include "agents/result.hpp"
#include "services/service.hpp"

namespace andon::report {

std::string dump(const Json& json);

template <class Items, class Convert>
Json list(const Items& items, Convert convert) {
  Json json = Json::array();
  for (const auto& item : items) json.push_back(convert(item));
  return json;
}

Json metrics_json(const std::optional<Metrics>& metrics);
Json profile_json(const Profile& profile, const Schema& schema);
Json source_json(const Source& source);
Json shares_json(std::span<const Share> shares, const Schema& schema);

Json verdict_json(const Verdict& verdict, const Schema& schema, const std::string& words);

/// Gives the keys that run.json and score.json start with.
Json settings_json(Kind kind, double false_alarm_rate, const Json& plans);

}  // namespace andon::report
