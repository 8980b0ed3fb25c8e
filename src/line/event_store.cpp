#include "line/event_store.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace andon::line {
namespace {

constexpr std::string_view kSelectEvents =
    "SELECT body, first, last, evidence, answer, name, note, case_id, step FROM events";

StoredEvent event_in(const Database::Row& row) {
  return {Json::parse(row[0]), std::stoull(row[1]), std::stoull(row[2]), row[3], row[4], row[5], row[6], row[7],
          std::stoull(row[8])};
}

}  // namespace

Json StoredEvent::shown() const {
  Json json = body;
  json["answer"] = answer.empty() ? Json() : Json(answer);
  if (!name.empty()) json["name"] = name;
  json.update({{"note", note}, {"case", case_id.empty() ? Json() : Json(case_id)}, {"step", step}});
  return json;
}

void put_event(const StateStore& state_store, const StoredEvent& event) {
  state_store.db().run(
      "INSERT INTO events (id, asset, open, notable, first, last, body, evidence, case_id, ordinal)"
      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, CAST(?8 AS BLOB), ?9,"
      " (SELECT coalesce(max(ordinal), 0) + 1 FROM events WHERE asset = ?2))"
      " ON CONFLICT (id) DO UPDATE SET open = ?3, notable = ?4, first = ?5, last = ?6, body = ?7,"
      " evidence = excluded.evidence, case_id = iif(?9 = '', case_id, ?9)",
      {event.id(), text_at(event.body, "/asset"), event.is_open() ? "1" : "0", event.is_notable() ? "1" : "0",
       std::to_string(event.first), std::to_string(event.last), compact(event.body), event.evidence, event.case_id});
}

bool is_dismissed(const StateStore& state_store, const std::string& id) {
  return !state_store.db()
              .run("SELECT 1 FROM events WHERE id = ? AND answer IN (?, ?)", {id, kFalseAlarm, kDowntime})
              .empty();
}

StoredEvent event_with_id(const StateStore& state_store, const std::string& id) {
  const auto rows = state_store.db().run(fmt::format("{} WHERE id = ?", kSelectEvents).c_str(), {id});
  if (rows.empty())
    throw NotFound(fmt::format("There is no event '{}'", shortened(id)),
                   "`andon feedback events` lists them, and `andon feedback cases` the cases");
  return event_in(rows[0]);
}

std::vector<StoredEvent> find_events(const StateStore& state_store, const EventQuery& query) {
  // An asset's unanswered events can be many, so the index that ends the search soonest is named.
  const bool is_rare_answer = query.answer && (!query.answer->empty() || query.only_notable);
  const char* index = is_rare_answer ? "events_by_answer" : "events_of_asset";
  std::string sql = query.asset.empty() ? fmt::format("{} WHERE ?1 = ''", kSelectEvents)
                                        : fmt::format("{} INDEXED BY {} WHERE asset = ?1", kSelectEvents,
                                                      query.only_open ? "open_events" : index);
  sql += query.answer ? " AND answer = ?2" : " AND ?2 = ''";
  if (query.only_open) sql += " AND open = 1";
  if (query.only_notable) sql += " AND notable = 1";
  sql += fmt::format(" AND (open = 1 OR last >= {}) ORDER BY {} DESC LIMIT {}", query.since,
                     query.asset.empty() ? "serial" : "ordinal", query.most);
  std::vector<StoredEvent> events;
  for (const Database::Row& row : state_store.db().run(sql.c_str(), {query.asset, query.answer.value_or("")}))
    events.push_back(event_in(row));
  return events;
}

std::vector<StoredEvent> events_of_case(const StateStore& state_store, const std::string& id) {
  std::vector<StoredEvent> events;
  const std::string sql = fmt::format("{} WHERE case_id = ? AND case_id <> ''", kSelectEvents);
  for (const Database::Row& row : state_store.db().run(sql.c_str(), {id})) events.push_back(event_in(row));
  return events;
}

void prune_events(const StateStore& state_store, const std::string& asset, std::size_t kept) {
  for (const Database::Row& row : state_store.db().run(
           "DELETE FROM events INDEXED BY events_by_answer WHERE asset = ?1 AND answer = '' AND notable = 0 "
           "AND open = 0"
           " AND ordinal <= (SELECT max(ordinal) FROM events WHERE asset = ?1) - ?2 RETURNING id",
           {asset, std::to_string(kept)})) {
    std::error_code ignored;
    std::filesystem::remove(state_store.image_file(row[0]), ignored);
  }
}

}  // namespace andon::line
