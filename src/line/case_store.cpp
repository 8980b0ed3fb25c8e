#include "line/case_store.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "line/attention.hpp"

namespace andon::line {
namespace {

constexpr std::string_view kSelectCases =
    "SELECT body, extent, first, opened, last, date, raised, ongoing, season, life, step FROM cases";
constexpr double kSoonDays = 7;

std::vector<StoredCase> cases_in(const std::vector<Database::Row>& rows) {
  std::vector<StoredCase> cases;
  cases.reserve(rows.size());
  for (const Database::Row& row : rows) {
    cases.push_back({Json::parse(row[0]), CaseExtent::from(Json::parse(row[1])), std::stoull(row[2]),
                     std::stoull(row[3]), std::stoull(row[4]), std::stod(row[5]), std::stod(row[6]), row[7] == "1",
                     row[8] == "1", CaseLife::from(Json::parse(row[9])), std::stoull(row[10])});
  }
  return cases;
}

Need need_of_case(const StoredCase& stored) {
  const CaseLife& life = stored.life;
  const Symptom symptom = stored.extent.symptom;
  if (life.repair == kChecking) return Need::repair_check;
  if (!stored.is_ongoing) {
    const bool is_unanswered = life.status == kNew || life.status == kAcknowledged;
    return stored.calls_out() && is_unanswered ? Need::case_answer : stored.may_go_on() ? Need::lost_case : Need::none;
  }
  if (life.is_quiet() && stored.extent.is_beyond_limit()) return Need::beyond_limit;
  if (life.status == kShelved) return Need::shelved;
  // No answer lets Andon judge a sensor that gives no readings.
  if (symptom == Symptom::dead || symptom == Symptom::patchy) return Need::unjudged;
  if (life.is_dismissed() || life.repair == kBack || stored.is_season) return Need::none;
  if (stored.extent.kind == CaseKind::stop) return Need::stop;
  if (stored.extent.kind == CaseKind::conditions) return Need::conditions;
  if (symptom == Symptom::stuck) return Need::sensor;
  return life.status == kNew ? Need::fault : life.status == kFault ? Need::confirmed_fault : Need::acknowledged_fault;
}

}  // namespace

void CaseLife::reopen(std::string why) {
  status = kNew;
  reopened = std::move(why);
  silenced_by.clear();
  until = 0;
  hold.reset();
  if (!repair.empty()) repair = kNotBack;
}

Json CaseLife::json() const {
  return {{"status", status},
          {"name", name},
          {"note", note},
          {"reopened", reopened},
          {"silenced_by", silenced_by},
          {"until", until},
          {"acknowledged", acknowledged},
          {"repair", repair},
          {"repaired_at", repaired_at},
          {"hold", hold ? hold->json() : Json()},
          {"lesson", lesson ? lesson->json() : Json()},
          {"version", version},
          {"is_by_event", is_by_event}};
}

CaseLife CaseLife::from(const Json& json) {
  const auto extent = [&](const char* key) {
    return json.at(key).is_null() ? std::nullopt : std::optional(CaseExtent::from(json.at(key)));
  };
  return {json.at("status"),      json.at("name"),  json.at("note"),         json.at("reopened"),
          json.at("silenced_by"), json.at("until"), json.at("acknowledged"), json.at("repair"),
          json.at("repaired_at"), extent("hold"),   extent("lesson"),        json.at("version"),
          json.at("is_by_event")};
}

bool StoredCase::may_go_on() const {
  return calls_out() && body["state"] != "closed" && !life.is_dismissed() && life.repair != kBack;
}

int StoredCase::attention() const {
  const Json left = body.value("time_to_limit", Json());
  const bool is_soon =
      extent.is_beyond_limit() || (left.is_number() && body["time_unit"] == "day" && left.get<double>() < kSoonDays);
  const int severity = body["severity"] == "high" ? 4 : body["severity"] == "medium" ? 2 : 0;
  return attention_of(need_of_case(*this), (is_soon ? 5 : 0) + severity);
}

Json StoredCase::shown() const {
  const auto text = [](const std::string& own) { return own.empty() ? Json() : Json(own); };
  Json json = body;
  if (!life.name.empty()) json["name"] = life.name;
  json.update({{"status", life.status},
               {"note", life.note},
               {"reopened", text(life.reopened)},
               {"silenced_by", text(life.silenced_by)},
               {"shelved_until", life.status == kShelved ? Json(utc_text(life.until)) : Json()},
               {"repair", text(life.repair)},
               {"light", light_of(need_of(attention()))},
               {"step", step}});
  return json;
}

void put_case(const StateStore& state_store, const StoredCase& stored) {
  using std::to_string;
  const CaseLife& life = stored.life;
  const auto flag = [](bool is_set) { return is_set ? "1" : "0"; };
  state_store.db().run(
      "INSERT INTO cases (id, asset, kind, sensor, above, first, opened, last, date, raised, ongoing, season, followed,"
      " attention, status, until, acknowledged, step, life, extent, body)"
      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21)"
      " ON CONFLICT (id) DO UPDATE SET (above, opened, last, date, raised, ongoing, season, followed, attention, "
      "status,"
      " until, acknowledged, step, life, extent, body) = (?5, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18,"
      " ?19, ?20, ?21)",
      {stored.id(),
       stored.asset(),
       name_of(stored.extent.kind),
       stored.sensor(),
       flag(stored.extent.is_above()),
       to_string(stored.first),
       to_string(stored.opened),
       to_string(stored.last),
       to_string(stored.date),
       to_string(stored.raised),
       flag(stored.is_ongoing),
       flag(stored.is_season),
       flag(stored.is_followed()),
       to_string(stored.attention()),
       life.status,
       to_string(life.until),
       to_string(life.acknowledged),
       to_string(stored.step),
       compact(life.json()),
       compact(stored.extent.json()),
       compact(stored.body)});
}

std::optional<StoredCase> find_case(const StateStore& state_store, const std::string& id) {
  std::vector<StoredCase> cases =
      cases_in(state_store.db().run(fmt::format("{} WHERE id = ?", kSelectCases).c_str(), {id}));
  return cases.empty() ? std::nullopt : std::optional(std::move(cases.front()));
}

StoredCase case_with_id(const StateStore& state_store, const std::string& id) {
  if (std::optional<StoredCase> found = find_case(state_store, id)) return std::move(*found);
  throw NotFound(fmt::format("There is no case '{}'", shortened(id)), "`andon feedback cases` lists them");
}

std::vector<StoredCase> find_cases(const StateStore& state_store, const CaseQuery& query) {
  const std::string sql = fmt::format(
      "{} WHERE {} = ?1 AND {} = ?2 AND {} = ?3 AND (followed OR last >= {}) {} serial DESC LIMIT {} OFFSET {}",
      kSelectCases, query.asset.empty() ? "''" : "asset", query.sensor.empty() ? "''" : "+sensor",
      query.status.empty() ? "''" : "status", query.since,
      query.only_needy ? "AND attention > 0 ORDER BY attention DESC," : "ORDER BY", query.most, query.skipped);
  return cases_in(state_store.db().run(sql.c_str(), {query.asset, query.sensor, query.status}));
}

std::vector<StoredCase> like_cases(const StateStore& state_store, const StoredCase& stored, std::size_t most) {
  std::vector<StoredCase> cases;
  for (const char* whose :
       {"INDEXED BY cases_of_asset WHERE asset = ?1 AND first < ?5",
        "INDEXED BY closed_cases WHERE status IN ('fault', 'no_fault') AND asset <> ?1 AND ?5 <> ''"}) {
    const std::string sql =
        fmt::format("{} {} AND sensor = ?2 AND kind = ?3 AND above = ?4 ORDER BY serial DESC LIMIT {}", kSelectCases,
                    whose, most - cases.size());
    std::ranges::move(cases_in(state_store.db().run(
                          sql.c_str(), {stored.asset(), stored.sensor(), name_of(stored.extent.kind),
                                        stored.extent.is_above() ? "1" : "0", std::to_string(stored.first)})),
                      std::back_inserter(cases));
  }
  return cases;
}

void link_events(const StateStore& state_store, const StoredCase& stored, std::size_t from) {
  Json names = Json::array();
  for (const CaseExtent::Sensor& sensor : stored.extent.sensors) names.push_back(sensor.name);
  state_store.db().run(
      "UPDATE events INDEXED BY loose_events SET case_id = ?1 WHERE asset = ?2 AND case_id = '' AND last >= ?3"
      " AND first <= ?4 AND body ->> 'kind' IN ('anomaly', ?6) AND EXISTS (SELECT 1 FROM json_each(?5) AS own"
      " WHERE own.value = body ->> 'cause' OR own.value IN (SELECT value ->> 'name' FROM json_each(body, "
      "'$.sensors')))",
      {stored.id(), stored.asset(), std::to_string(std::max(from, stored.earliest())), std::to_string(stored.last),
       compact(names), stored.extent.kind == CaseKind::sensor ? "stuck" : ""});
}

}  // namespace andon::line
