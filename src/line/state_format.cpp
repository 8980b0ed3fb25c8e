#include "line/state_format.hpp"

#include <fmt/core.h>

#include <array>

namespace andon::line {
namespace {

constexpr std::array kFormat1{
    "CREATE TABLE assets (name TEXT PRIMARY KEY, version INTEGER NOT NULL, status TEXT, state BLOB)",
    "CREATE TABLE versions (asset TEXT, number INTEGER, sha256 TEXT, fit TEXT, created TEXT, origin TEXT,"
    " promoted INTEGER, reason TEXT, PRIMARY KEY (asset, number))",
    "CREATE TABLE events (serial INTEGER PRIMARY KEY, id TEXT UNIQUE, asset TEXT, open INTEGER, notable INTEGER,"
    " first INTEGER, last INTEGER, body TEXT, evidence BLOB, answer TEXT DEFAULT '', name TEXT DEFAULT '',"
    " note TEXT DEFAULT '', rows BLOB)",
    "CREATE INDEX events_of_asset ON events (asset, serial)",
    "CREATE TABLE outbox (serial INTEGER PRIMARY KEY AUTOINCREMENT, asset TEXT, body TEXT)",
    "CREATE INDEX outbox_of_asset ON outbox (asset, serial)",
    "CREATE TABLE history (asset TEXT, first INTEGER, rows BLOB, PRIMARY KEY (asset, first))",
    "CREATE TABLE downtime (asset TEXT, first INTEGER, last INTEGER, note TEXT, version INTEGER)",
    "CREATE TABLE runs (serial INTEGER PRIMARY KEY, id TEXT UNIQUE, dataset TEXT, status TEXT, body TEXT)"};

constexpr std::array kFormat2{
    // An event's ordinal counts its asset's events. Its version is the first that was made after its answer.
    "ALTER TABLE events ADD ordinal INTEGER DEFAULT 0", "ALTER TABLE events ADD version INTEGER DEFAULT 0",
    "UPDATE events SET ordinal = place FROM (SELECT serial AS own, row_number() OVER (PARTITION BY asset ORDER BY "
    "serial)"
    " AS place FROM events) WHERE serial = own",
    "DROP INDEX events_of_asset", "CREATE INDEX events_of_asset ON events (asset, ordinal)",
    "CREATE INDEX open_events ON events (asset, ordinal) WHERE open = 1",
    "CREATE INDEX events_by_answer ON events (asset, answer, notable, ordinal)",

    // Format 1 kept a dismissal that was refused or taken back. It ties one to its version only by the origin's text.
    "UPDATE events SET answer = '' WHERE answer = 'false_alarm' AND length(evidence) > 0 AND NOT EXISTS (SELECT 1 FROM"
    " versions JOIN assets ON assets.name = versions.asset WHERE versions.asset = events.asset AND number <="
    " assets.version AND (promoted OR number = assets.version) AND origin = 'False alarm: ' || (body ->> 'text'))",
    "UPDATE events SET version = (SELECT coalesce(max(number) FILTER (WHERE origin = 'False alarm: ' || (body ->> "
    "'text')),"
    " count(*) + 1) FROM versions WHERE versions.asset = events.asset) WHERE answer = 'false_alarm'",

    "ALTER TABLE outbox ADD scores INTEGER DEFAULT 0", "ALTER TABLE outbox ADD queued REAL DEFAULT 0",
    "ALTER TABLE outbox ADD refusals INTEGER DEFAULT 0", "DROP INDEX outbox_of_asset",
    "CREATE INDEX outbox_of_asset ON outbox (asset, scores, serial)",
    "CREATE INDEX outbox_by_refusals ON outbox (asset, scores, refusals, serial)",
    "CREATE TABLE asked_waits (receiver TEXT PRIMARY KEY, until REAL)",

    "CREATE TABLE received (asset TEXT, packet INTEGER, digest TEXT, PRIMARY KEY (asset, packet)) WITHOUT ROWID",

    // Format 1 made a client id without a salt, and its broker may hold messages under that id.
    "CREATE TABLE subscriptions (asset TEXT PRIMARY KEY, salt TEXT, folder TEXT, trouble TEXT DEFAULT '')",
    "INSERT INTO subscriptions (asset, salt, folder) SELECT name, '', '' FROM assets WHERE status ->> 'source' GLOB "
    "'mqtt*://*'"};

}  // namespace

int format_of(const Database& db) { return std::stoi(db.run("PRAGMA user_version")[0][0]); }

void upgrade(const Database& db) {
  const auto run_all = [&](const auto& statements) {
    for (const char* statement : statements) db.run(statement);
  };
  db.transaction([&] {
    if (format_of(db) < 1) run_all(kFormat1);
    if (format_of(db) < 2) run_all(kFormat2);
    db.run(fmt::format("PRAGMA user_version = {}", kStateFormat).c_str());
  });
}

}  // namespace andon::line
