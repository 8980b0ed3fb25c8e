#include "line/board.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "line/attention.hpp"
#include "line/outbox.hpp"
#include "line/steps.hpp"
#include "line/versions.hpp"
#include "services/http.hpp"

namespace andon::line {
namespace {

constexpr double kHeldUpSeconds = 30;   // by a locked database, say
constexpr double kOverdueSeconds = 10;  // which no working receiver needs
constexpr std::size_t kMostOpenShown = 20;
constexpr std::size_t kMostWaitingShown = 3;
constexpr std::size_t kMostWaitingCounted = 100;
constexpr std::size_t kRecentItems = 20;  // for so long, a part that barely alarmed is shown too
constexpr std::size_t kMostAreaBytes = 80;

// The closed events that await an answer, unless a case stands for them. An index has just these.
constexpr std::string_view kAwaiting =
    "events INDEXED BY awaiting_events WHERE asset = {} AND answer = '' AND notable = 1 AND open = 0 AND case_id = ''"
    " AND body ->> 'kind' IN ('anomaly', 'skipped', 'picture')";
constexpr std::string_view kRecentParts =
    "events INDEXED BY loose_events WHERE asset = {} AND case_id = '' AND last >= {} AND answer = '' AND notable = 0"
    " AND body ->> 'item' IS NOT NULL";
constexpr std::string_view kForReview =
    "events INDEXED BY parts_for_review WHERE asset = {} AND answer = '' AND body ->> 'verdict' = 'needs_review'";

struct Standing {
  std::string name;
  std::string area;
  bool was_watched = false;
  bool is_watched = false;
  bool has_needy_case = false;
  int attention = 0;
  std::string trouble;  // of its watch in the service, or else of its source

  void need(Need own) { attention = std::max(attention, attention_of(own)); }
  std::string_view light() const { return was_watched ? light_of(need_of(attention)) : "off"; }
  std::string_view condition() const { return was_watched ? condition_of(need_of(attention)) : "Not watched yet"; }
};

/// `row` has an open event's kind, whether it is notable, confirmed and named, and whether its asset has cases.
Need need_of_event(const Database::Row& row) {
  static const std::map<std::string, Need> needs{{"silence", Need::silence},
                                                 {"skipped", Need::skipped},
                                                 {"unjudged", Need::unjudged},
                                                 {"stuck", Need::sensor},
                                                 {"drift", Need::drift}};
  if (row[0] != kAnomaly) return needs.contains(row[0]) ? needs.at(row[0]) : Need::unjudged;
  if (row[2] == "1") return Need::confirmed_fault;
  if (row[1] != "1") return Need::brief_alarm;
  return row[3] == "1" || row[4] != "1" ? Need::fault : Need::unusual_readings;
}

/// Judges every asset, or the one named, from indexes alone, so that a fleet's board costs little more than a line's.
std::vector<Standing> standings_of(const StateStore& state_store, const std::string& name) {
  const Database& db = state_store.db();
  const std::string awaiting = fmt::format(kAwaiting, "standings.name");
  const std::string sql = fmt::format(
      "SELECT name, area, rows, (SELECT max(attention) FROM cases WHERE asset = name AND attention > 0),"
      " EXISTS (SELECT 1 FROM {0} AND (body ->> 'item' IS NOT NULL) = 1 AND body ->> 'kind' = 'anomaly'),"
      " EXISTS (SELECT 1 FROM {0}) OR EXISTS (SELECT 1 FROM {1}) OR EXISTS (SELECT 1 FROM {3}),"
      " is_broker AND EXISTS (SELECT 1 FROM subscriptions WHERE asset = name AND trouble <> ''), has_receiver"
      " AND EXISTS (SELECT 1 FROM outbox WHERE asset = name AND scores = 0 AND (refusals > 0 OR queued < ?2))"
      ", (SELECT text FROM troubles WHERE asset = name ORDER BY part DESC),"
      " (SELECT max(part) FROM troubles WHERE asset = name)"
      " FROM standings WHERE {2} = ?1 ORDER BY name",
      awaiting, fmt::format(kRecentParts, "standings.name", fmt::format("standings.rows - {}", kRecentItems)),
      name.empty() ? "''" : "name", fmt::format(kForReview, "standings.name"));
  const double time = now();
  std::vector<Standing> standings;
  for (const Database::Row& row : db.run(sql.c_str(), {name, std::to_string(time - kOverdueSeconds)})) {
    const std::optional<double> alive = state_store.sign_of_life(row[0]);
    Standing& own = standings.emplace_back(row[0], row[1], !row[2].empty() || !row[8].empty(), alive.has_value(),
                                           !row[3].empty(), 0, row[8]);
    if (!own.was_watched) continue;
    own.attention = row[3].empty() ? 0 : std::stoi(row[3]);
    // An alarm on a part or an image is over at once, and so is red until it is answered.
    for (const auto& [holds, need] : {std::pair{row[4] == "1", Need::fault},
                                      {row[5] == "1", Need::event_answer},
                                      {row[6] == "1", Need::broker},
                                      {!row[8].empty(), row[9] == kOfReceiver ? Need::undelivered : Need::source},
                                      {row[7] == "1", Need::undelivered},
                                      {row[2] == "0", Need::first_readings},
                                      {alive && time - *alive > kHeldUpSeconds, Need::held_up},
                                      {!alive, Need::stopped_watch}}) {
      if (holds) own.need(need);
    }
  }
  for (const Database::Row& row :
       db.run(fmt::format(
                  "SELECT body ->> 'kind', notable, answer = 'fault', body ->> 'name' IS NOT NULL, has_cases, asset"
                  " FROM events INDEXED BY open_events CROSS JOIN standings ON standings.name = asset WHERE open = 1"
                  " AND case_id = '' AND answer IN ('', 'fault') AND {} = ?",
                  name.empty() ? "''" : "asset")
                  .c_str(),
              {name})) {
    const auto own = std::ranges::lower_bound(standings, row[5], {}, &Standing::name);
    if (own != standings.end() && own->name == row[5]) own->need(need_of_event(row));
  }
  return standings;
}

/// Gives the ids of the closed events that await an answer, with the notable ones first.
std::vector<std::string> awaiting_answer(const StateStore& state_store, const std::string& asset, std::size_t rows) {
  std::vector<std::string> ids;
  for (const std::string& events :
       {fmt::format(kAwaiting, "?"), fmt::format(kRecentParts, "?", rows - std::min(rows, kRecentItems)),
        fmt::format(kForReview, "?")}) {
    const std::string sql = fmt::format("SELECT id FROM {} ORDER BY serial DESC LIMIT {}", events, kMostWaitingCounted);
    for (const Database::Row& row : state_store.db().run(sql.c_str(), {asset})) {
      if (std::ranges::count(ids, row[0]) == 0) ids.push_back(row[0]);
    }
  }
  return ids;
}

void add_details(const StateStore& state_store, const std::string& name, Json& asset) {
  const auto stored = state_store.db().run("SELECT version, status FROM assets WHERE name = ?", {name});
  const Database::Row row = stored.empty() ? Database::Row{"0", ""} : stored[0];  // a service's asset may lack a model
  const Json status = row[1].empty() ? Json::object() : Json::parse(row[1]);
  const std::vector<std::string> waiting = awaiting_answer(state_store, name, status.value("rows", std::size_t{0}));
  asset.update({{"version", std::stoull(row[0])},
                {"awaiting_answer", waiting.size()},
                {"undelivered", undelivered(state_store, name)},
                {"events", Json::array()}});
  asset.update(status);
  if (asset.contains("source")) asset["source"] = without_credentials(asset["source"]);  // format 1 stored the user
  for (const StoredEvent& event : find_events(state_store, {.asset = name, .only_open = true, .most = kMostOpenShown}))
    asset["events"].push_back(event.shown());
  for (const std::string& id : waiting | std::views::take(kMostWaitingShown))
    asset["events"].push_back(event_with_id(state_store, id).shown());
}

bool matches(const Standing& own, const BoardQuery& query, std::span<const std::string> words) {
  if ((!query.light.empty() && own.light() != query.light) || (query.area && own.area != *query.area)) return false;
  const std::string text = words.empty() ? "" : fold(fmt::format("{} {} {}", own.name, own.area, own.condition()));
  return std::ranges::all_of(words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

struct LightCounts {
  std::map<std::string_view, std::size_t> of;

  void add(const Standing& own) { ++of[own.light()]; }
  Json json() { return {{"red", of["red"]}, {"amber", of["amber"]}, {"green", of["green"]}, {"off", of["off"]}}; }
};

}  // namespace

Json board_json(const StateStore& state_store, const BoardQuery& query) {
  end_shelving(state_store);
  std::vector<Standing> standings = standings_of(state_store, query.name);
  LightCounts all;
  std::map<std::string, LightCounts> areas;
  for (const Standing& own : standings) {
    all.add(own);
    areas[own.area].add(own);
  }
  const std::string search = fold(query.search);
  std::vector<std::string> words;
  for (const auto& word : std::views::split(search, ' ')) words.emplace_back(word.begin(), word.end());
  std::erase_if(standings, [&](const Standing& own) { return !matches(own, query, words); });
  if (query.order != BoardQuery::Order::name)
    std::ranges::stable_sort(standings, {}, [](const Standing& own) { return own.was_watched ? -own.attention : 1; });
  if (query.order == BoardQuery::Order::area) std::ranges::stable_sort(standings, {}, &Standing::area);

  Json board{
      {"assets", Json::array()}, {"matching", standings.size()}, {"lights", all.json()}, {"areas", Json::array()}};
  for (auto& [area, counts] : areas) board["areas"].push_back({{"name", area}, {"lights", counts.json()}});
  const std::span<const Standing> rest = std::span(standings).subspan(std::min(query.skipped, standings.size()));
  for (const Standing& own : rest.first(std::min(query.most, rest.size()))) {
    Json& asset = board["assets"].emplace_back(Json{{"name", own.name},
                                                    {"area", own.area},
                                                    {"light", own.light()},
                                                    {"condition", own.condition()},
                                                    {"attention", own.attention},
                                                    {"watched", own.is_watched},
                                                    {"cases", Json::array()}});
    if (!own.trouble.empty()) asset["trouble"] = own.trouble;
    const CaseQuery needy{.asset = own.name, .only_needy = true, .most = query.is_brief ? 1 : kMostOpenShown};
    for (const StoredCase& stored : own.has_needy_case ? find_cases(state_store, needy) : std::vector<StoredCase>())
      asset["cases"].push_back(stored.shown());
    if (!query.is_brief) add_details(state_store, own.name, asset);
  }
  return board;
}

Json asset_json(const StateStore& state_store, const std::string& asset) {
  const Json found = board_json(state_store, {.name = asset})["assets"];
  if (asset.empty() || found.empty()) version_of(state_store, asset);
  return found.at(0);
}

void set_trouble(const StateStore& state_store, const std::string& asset, const char* part, const std::string& text) {
  if (text.empty()) {
    state_store.db().run("DELETE FROM troubles WHERE asset = ? AND part = ?", {asset, part});
  } else {
    state_store.db().run("REPLACE INTO troubles VALUES (?, ?, ?)", {asset, part, text});
  }
}

bool is_area_name(std::string_view area) {
  return area.size() <= kMostAreaBytes && data::is_utf8(area) &&
         std::ranges::none_of(area, [](unsigned char c) { return c < ' '; });
}

void set_area(const StateStore& state_store, const std::string& asset, std::string_view area) {
  version_of(state_store, asset);
  area = trim(area);
  if (!is_area_name(area)) {
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' cannot be the name of an area", shortened(area)),
                fmt::format("Give one line of up to {} bytes", kMostAreaBytes));
  }
  state_store.db().run("UPDATE standings SET area = ? WHERE name = ?", {area, asset});
}

}  // namespace andon::line
