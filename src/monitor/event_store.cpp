#include "monitor/event_store.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace andon::monitor {
namespace {

constexpr std::string_view kSelectEvents = "SELECT body, first, last, evidence, answer, name, note FROM events";

StoredEvent event_in(const Database::Row& row) {
  return {Json::parse(row[0]), std::stoull(row[1]), std::stoull(row[2]), row[3], row[4], row[5], row[6]};
}

}  // namespace

Json StoredEvent::shown() const {
  Json json = body;
  json["answer"] = answer.empty() ? Json() : Json(answer);
  if (!name.empty()) json["name"] = name;
  json["note"] = note;
  return json;
}

void put_event(const Home& home, const StoredEvent& event) {
  home.db().run(
      "INSERT INTO events (id, asset, open, notable, first, last, body, evidence)"
      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, CAST(?8 AS BLOB))"
      " ON CONFLICT (id) DO UPDATE SET open = ?3, notable = ?4, first = ?5, last = ?6, body = ?7, evidence = "
      "excluded.evidence",
      {event.id(), text_at(event.body, "/asset"), event.is_open() ? "1" : "0", event.is_notable() ? "1" : "0",
       std::to_string(event.first), std::to_string(event.last), compact(event.body), event.evidence});
}

void put_answer(const Home& home, const StoredEvent& event) {
  home.db().run("UPDATE events SET answer = ?, name = ?, note = ? WHERE id = ?",
                {event.answer, event.name, event.note, event.id()});
}

StoredEvent event_with_id(const Home& home, const std::string& id) {
  const auto rows = home.db().run(fmt::format("{} WHERE id = ?", kSelectEvents).c_str(), {id});
  if (rows.empty())
    throw NotFound(fmt::format("There is no event '{}'", shortened(id)), "`andon feedback events` lists them");
  return event_in(rows[0]);
}

std::vector<StoredEvent> find_events(const Home& home, const EventQuery& query) {
  const std::string sql =
      fmt::format("{} WHERE {} AND open >= {:d} AND notable >= {:d} AND {} ORDER BY serial DESC LIMIT {}",
                  kSelectEvents, query.asset.empty() ? "?1 = ''" : "asset = ?1", query.only_open, query.only_notable,
                  query.answer ? "answer = ?2" : "?2 = ''", query.most);
  std::vector<StoredEvent> events;
  for (const Database::Row& row : home.db().run(sql.c_str(), {query.asset, query.answer.value_or("")}))
    events.push_back(event_in(row));
  return events;
}

void prune_events(const Home& home, const std::string& asset, std::size_t kept) {
  for (const Database::Row& row : home.db().run(
           "DELETE FROM events WHERE asset = ?1 AND open = 0 AND answer = '' AND serial <="
           " (SELECT serial FROM events WHERE asset = ?1 ORDER BY serial DESC LIMIT 1 OFFSET ?2) RETURNING id",
           {asset, std::to_string(kept)})) {
    std::error_code ignored;
    std::filesystem::remove(home.image_file(row[0]), ignored);
  }
}

}  // namespace andon::monitor
