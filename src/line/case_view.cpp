#include "line/case_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/steps.hpp"
#include "line/versions.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kCaseSensors = 4;
constexpr std::size_t kLeastRowsBefore = 120;  // a case's onset
constexpr std::size_t kLikeCases = 8;
constexpr std::size_t kKeptCloseUps = 200;  // for each asset

Json chart_of(const StateStore& state_store, const StoredCase& stored, std::size_t to) {
  ChartQuery query{.to = to};
  const auto add = [&](const std::string& name) {
    if (query.sensors.size() < kCaseSensors && !name.empty() && std::ranges::count(query.sensors, name) == 0)
      query.sensors.push_back(name);
  };
  for (const CaseExtent::Sensor& sensor : stored.extent.sensors) add(sensor.name);
  for (const char* key : {"/sensor_2", "/sensor_3"}) add(text_at(stored.body, key));
  const std::size_t start = stored.earliest();
  query.from = start - std::min(start, std::max(kLeastRowsBefore, (stored.last - stored.first) / 2));
  Json chart = chart_json(state_store, stored.asset(), query);
  if (!chart.is_null()) chart.update({{"onset", stored.first}, {"opened", stored.opened}, {"last_seen", stored.last}});
  return chart;
}

std::string status_text(const StoredCase& stored) {
  const CaseLife& life = stored.life;
  if (life.status == kShelved) return "shelved until " + utc_text(life.until);
  if (life.status == kSilenced) return "silenced by the dismissal of case " + life.silenced_by;
  if (life.status == kNoFault) return "closed as no fault";
  if (life.status != kFault) return life.reopened.empty() ? life.status : life.status + ", and reopened";
  const char* repair = life.repair == kChecking ? ", and its repair is being checked"
                       : life.repair == kBack   ? ", and repaired"
                                                : "";
  return fmt::format("closed as a fault{}{}", life.name.empty() ? "" : " (" + life.name + ')', repair);
}

std::string work_order(const StoredCase& stored, std::span<const Step> steps, std::span<const StoredCase> like) {
  const Json& body = stored.body;
  std::string text = fmt::format("Case {} on {}\n{}\n", stored.id(), stored.asset(), text_at(body, "/text"));
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, shortened(value, 5000));
  };
  add("Kind:", fmt::format("{}, of {} severity", text_at(body, "/kind"), text_at(body, "/severity")));
  add("Status:", status_text(stored));
  add("Onset:", moment_text(body, "onset"));
  add("Opened:", moment_text(body, "opened"));
  add("Last seen:", moment_text(body, "last_seen") + (stored.is_ongoing                ? ", and it is not over"
                                                      : body["state"] == "interrupted" ? ", when the watch lost it"
                                                                                       : ", and it is over"));
  for (const Step& step : steps)
    add("",
        step.in_words() + (step.note.empty() ? "" : " Note: " + step.note) + (step.undone_by > 0 ? " (undone)" : ""));
  for (const StoredCase& other : like) {
    add("Like it:", fmt::format("{} on {}, {}.{}", moment_text(other.body, "opened"), other.asset(), status_text(other),
                                other.life.note.empty() ? "" : " Note: " + other.life.note));
  }
  text.pop_back();
  return text;
}

}  // namespace

std::string moment_text(const Json& body, const std::string& key) {
  return body["start"].is_null() ? "row " + compact(body[key + "_row"])
         : body[key].is_string() ? body[key].get<std::string>()
                                 : compact(body[key]);
}

std::size_t stored_rows(const StateStore& state_store, const std::string& asset) {
  return std::stoull(
      state_store.db().run("SELECT coalesce(status ->> 'rows', 0) FROM assets WHERE name = ?", {asset}).at(0)[0]);
}

void keep_close_up(const StateStore& state_store, const StoredCase& stored, std::size_t to) {
  const std::string chart = compact(chart_of(state_store, stored, to));
  const Database& db = state_store.db();
  db.transaction([&] {
    db.run("REPLACE INTO close_ups (id, asset, chart) VALUES (?, ?, ?)", {stored.id(), stored.asset(), chart});
    db.run(
        "DELETE FROM close_ups WHERE serial IN (SELECT serial FROM close_ups WHERE asset = ? ORDER BY serial DESC"
        " LIMIT -1 OFFSET ?)",
        {stored.asset(), std::to_string(kKeptCloseUps)});
  });
}

Json cases_json(const StateStore& state_store, const CaseQuery& query) {
  if (!query.asset.empty()) version_of(state_store, query.asset);
  end_shelving(state_store);
  Json cases = Json::array();
  for (const StoredCase& stored : find_cases(state_store, query)) cases.push_back(stored.shown());
  return {{"cases", cases}};
}

Json case_json(const StateStore& state_store, const std::string& id, bool with_charts) {
  end_shelving(state_store);
  const StoredCase stored = case_with_id(state_store, id);
  const std::vector<Step> steps = steps_of(state_store, id);
  const std::vector<StoredCase> like = like_cases(state_store, stored, kLikeCases);
  Json json = stored.shown();
  json.update({{"summary", work_order(stored, steps, like)},
               {"watched", state_store.sign_of_life(stored.asset()).has_value()},
               {"extent", compact(stored.extent.json())},
               {"steps", Json::array()},
               {"like", Json::array()}});
  for (const Step& step : steps) json["steps"].push_back(step.shown());
  for (const StoredCase& other : like) json["like"].push_back(other.shown());
  if (!with_charts) return json;
  json["chart"] = chart_of(state_store, stored, stored_rows(state_store, stored.asset()) - 1);
  const auto kept = state_store.db().run("SELECT chart FROM close_ups WHERE id = ?", {id});
  json["close_up"] = kept.empty() ? Json() : Json::parse(kept[0][0]);
  // A case that has shown again since is no longer in its close-up.
  if (!json["close_up"].is_null() && json["close_up"]["last_seen"] < stored.last) json["close_up"] = nullptr;
  return json;
}

Json steps_json(const StateStore& state_store, const std::string& asset, std::size_t most) {
  if (!asset.empty()) version_of(state_store, asset);
  Json steps = Json::array();
  for (const Step& step : latest_steps(state_store, asset, most)) steps.push_back(step.shown());
  return {{"steps", steps}};
}

Json asset_chart_json(const StateStore& state_store, const std::string& asset, std::size_t rows, ChartQuery query) {
  version_of(state_store, asset);
  const std::size_t end = stored_rows(state_store, asset);
  query.from = end - std::min(end, rows);
  query.to = end - 1;
  return {{"chart", end == 0 ? Json() : chart_json(state_store, asset, query)}};
}

}  // namespace andon::line
