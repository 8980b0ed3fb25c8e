#include "line/state_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/time.hpp"
#include "services/hub_cache.hpp"
#include "services/sqlite.hpp"

namespace andon::line {
namespace {

namespace fs = std::filesystem;

// The tables of line.sqlite, and the steps from each format to the next.

constexpr int kStateFormat = 3;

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

constexpr std::array kFormat3{
    // The board reads these few columns of every asset, which would be slow beside a watch's state.
    "CREATE TABLE standings (name TEXT PRIMARY KEY, area TEXT DEFAULT '', rows INTEGER, is_broker INTEGER,"
    " has_receiver INTEGER, has_cases INTEGER) WITHOUT ROWID",
    "INSERT INTO standings SELECT name, '', status ->> 'rows', status ->> 'source' GLOB 'mqtt*://*',"
    " status ->> 'has_receiver', 0 FROM assets",

    "CREATE TABLE cases (serial INTEGER PRIMARY KEY, id TEXT UNIQUE, asset TEXT, kind TEXT, sensor TEXT, above INTEGER,"
    " first INTEGER, opened INTEGER, last INTEGER, date REAL, raised REAL, ongoing INTEGER, season INTEGER,"
    " followed INTEGER, attention INTEGER, status TEXT, until REAL, acknowledged REAL, step INTEGER, life TEXT,"
    " extent TEXT, body TEXT)",
    "CREATE INDEX cases_of_asset ON cases (asset, serial)",
    "CREATE INDEX needy_cases ON cases (asset, attention, serial) WHERE attention > 0",
    "CREATE INDEX followed_cases ON cases (asset) WHERE followed = 1",
    "CREATE INDEX shelved_cases ON cases (until) WHERE status = 'shelved'",
    "CREATE INDEX closed_cases ON cases (sensor, kind, above, serial) WHERE status IN ('fault', 'no_fault')",
    "CREATE INDEX cases_by_date ON cases (date)",

    "CREATE TABLE steps (number INTEGER PRIMARY KEY, asset TEXT, action TEXT, person TEXT, text TEXT, note TEXT,"
    " at REAL, version_before INTEGER, version INTEGER DEFAULT 0, undone_by INTEGER DEFAULT 0)",
    "CREATE INDEX steps_of_asset ON steps (asset, number)",
    "CREATE TABLE changes (step INTEGER, subject TEXT, before TEXT, PRIMARY KEY (step, subject))",
    "CREATE INDEX changes_of_subject ON changes (subject)",

    "ALTER TABLE events ADD step INTEGER DEFAULT 0", "ALTER TABLE events ADD case_id TEXT DEFAULT ''",
    "CREATE INDEX events_of_case ON events (case_id) WHERE case_id <> ''",
    "CREATE INDEX loose_events ON events (asset, last) WHERE case_id = ''",
    "CREATE INDEX awaiting_events ON events (asset, body ->> 'item' IS NOT NULL) WHERE answer = '' AND notable = 1"
    " AND open = 0 AND case_id = '' AND body ->> 'kind' IN ('anomaly', 'skipped', 'picture')",

    // A sensor has read so much higher from this position on. One that does not stand was taken back.
    "CREATE TABLE offsets (asset TEXT, step INTEGER, version INTEGER, position INTEGER, sensor TEXT, value REAL,"
    " stands INTEGER)",

    "CREATE TABLE stations (asset TEXT PRIMARY KEY, body TEXT)",
    "CREATE INDEX parts_for_review ON events (asset, ordinal) WHERE answer = '' AND body ->> 'verdict' = "
    "'needs_review'",

    "CREATE TABLE traced (asset TEXT PRIMARY KEY, columns TEXT)",
    "CREATE TABLE traces (asset TEXT, level INTEGER, block INTEGER, points BLOB, PRIMARY KEY (asset, level, block))",
    "CREATE TABLE close_ups (serial INTEGER PRIMARY KEY, id TEXT UNIQUE, asset TEXT, chart TEXT)",
    "CREATE INDEX close_ups_of_asset ON close_ups (asset)",

    // The queue of a watch is its asset's name, and that of a service's receiver is its name after a slash.
    "ALTER TABLE outbox ADD queue TEXT", "UPDATE outbox SET queue = asset", "DROP INDEX outbox_by_refusals",
    "CREATE INDEX outbox_in_order ON outbox (queue, scores, serial)",
    "CREATE INDEX outbox_by_refusals ON outbox (queue, scores, refusals, serial)",

    // These are the service's. See src/plant.
    "CREATE TABLE inbox (serial INTEGER PRIMARY KEY AUTOINCREMENT, asset TEXT, kind TEXT, topic TEXT, arrival REAL,"
    " body TEXT)",
    "CREATE INDEX inbox_of_asset ON inbox (asset)",
    "CREATE TABLE positions (asset TEXT PRIMARY KEY, origin TEXT, position TEXT)",
    "CREATE TABLE troubles (asset TEXT, part TEXT, text TEXT, PRIMARY KEY (asset, part)) WITHOUT ROWID",
    "CREATE TABLE told (receiver TEXT, id TEXT, asset TEXT, ended REAL, escalated INTEGER, body TEXT,"
    " PRIMARY KEY (receiver, id))",
    "CREATE INDEX told_outages ON told (receiver) WHERE ended = 0 AND body ->> 'kind' = 'outage'",
    "CREATE TABLE added_assets (name TEXT PRIMARY KEY, settings TEXT)"};

/// Returns 0 for a database without tables.
int format_of(const Database& db) { return std::stoi(db.run("PRAGMA user_version")[0][0]); }

/// Brings an empty or older database to kStateFormat, in one transaction.
void upgrade(const Database& db) {
  const auto run_all = [&](const auto& statements) {
    for (const char* statement : statements) db.run(statement);
  };
  db.transaction([&] {
    if (format_of(db) < 1) run_all(kFormat1);
    if (format_of(db) < 2) run_all(kFormat2);
    if (format_of(db) < 3) run_all(kFormat3);
    db.run(fmt::format("PRAGMA user_version = {}", kStateFormat).c_str());
  });
}

constexpr std::size_t kMostNameBytes = 80;
constexpr double kUsualLockSeconds = 30;
constexpr double kQuietLockSeconds = 5;

/// Says whether the folder holds a model or a run that only the database can have named.
bool has_been_used(const fs::path& folder) {
  const auto holds = [&](const char* part, std::size_t digits) {
    std::error_code absent;
    return std::ranges::any_of(fs::directory_iterator(folder / part, absent),
                               [&](const fs::path& entry) { return is_hex(entry.stem().native(), digits); });
  };
  return holds("models", 64) || holds("runs", 16);
}

/// A folder that the user made stays as it is, so each part of the state is private on its own.
void make_private_parts(const fs::path& folder, const fs::path& file) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) make_private_folder(folder, error);
  for (const char* part : {"locks", "images", "models", "datasets", "runs"}) {
    if (!error) make_private_folder(folder / part, error);
  }
  if (error) throw std::system_error(error);
  ::mknod(file.c_str(), S_IFREG | 0600, 0);  // unlike open and close, this drops none of SQLite's locks on the file
  for (const char* ending : {"", "-wal", "-shm"}) close_to_others(file.string() + ending);
}

Database open_state_store(const fs::path& folder, Database::KeepWaiting keep_waiting) try {
  const fs::path file = folder / "line.sqlite";
  const bool was_used = has_been_used(folder);
  const auto refuse_if_used = [&] {
    if (!was_used) return;
    throw Error(
        ErrorCode::bad_output,
        fmt::format("{} is empty or missing beside the models that it named, so the events and answers are gone",
                    file.string()),
        "Restore it from a backup, or move the whole folder away to start afresh");
  };
  // SQLite would delete the log of an empty file, and with it what could still be saved.
  if (std::error_code error; fs::file_size(file, error) == 0 || error == std::errc::no_such_file_or_directory)
    refuse_if_used();
  make_private_parts(folder, file);
  Database db(file, std::move(keep_waiting));
  if (format_of(db) == 0) {
    refuse_if_used();
    const Descriptor first(::open((folder / "locks/first").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    struct flock whole = {.l_type = F_WRLCK};
    ::fcntl(first.get(), F_OFD_SETLKW, &whole);  // a change of journal does not wait for other connections
    close_to_others(file);                       // where mknod is not allowed, SQLite has made it
    db.run("PRAGMA journal_mode = WAL");
  }
  if (format_of(db) > kStateFormat) throw std::runtime_error("a later Andon wrote it");
  if (format_of(db) < kStateFormat) upgrade(db);
  return db;
} catch (const Error&) {
  throw;
} catch (const std::runtime_error& error) {
  throw Error(ErrorCode::bad_output, fmt::format("The state in {} cannot be used: {}", folder.string(), error.what()),
              "Name another folder with --state");
}

Database::KeepWaiting until_cancelled(const fs::path& folder, const Context& ctx) {
  return [folder, ctx, was_long = false](double seconds) mutable {
    const bool is_long = seconds >= kQuietLockSeconds;
    if (!std::exchange(was_long, is_long) && is_long)
      ctx.warn(fmt::format("Another program has locked the database in {}. Andon waits for it.", folder.string()));
    return seconds < 1 || !(ctx.cancelled && ctx.cancelled());  // a watch that is stopped still stores its state
  };
}

}  // namespace

fs::path state_store_folder(const fs::path& given) {
  const std::optional<fs::path> folder = given.empty() ? user_data_path("line") : given;
  if (!folder) throw Error(ErrorCode::bad_usage, "There is no home folder for Andon's state", "Name one with --state");
  return fs::absolute(*folder);
}

StateStore::StateStore(const fs::path& folder)
    : folder_(state_store_folder(folder)),
      db_(open_state_store(folder_, [](double seconds) { return seconds < kUsualLockSeconds; })) {}

StateStore::StateStore(const fs::path& folder, const Context& ctx)
    : folder_(state_store_folder(folder)), db_(open_state_store(folder_, until_cancelled(folder_, ctx))) {}

Descriptor StateStore::lock_file(const std::string& purpose, const std::string& asset) const {
  const fs::path file = folder_ / "locks" / (purpose + '-' + sha256(asset).substr(0, 32));
  Descriptor lock(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.get() < 0) throw Error(ErrorCode::bad_output, "Cannot write " + file.string(), "Check its permissions");
  return lock;
}

Descriptor StateStore::claim_watch(const std::string& asset) const {
  Descriptor lock = lock_file("watch", asset);
  if (struct flock whole = {.l_type = F_WRLCK}; ::fcntl(lock.get(), F_OFD_SETLK, &whole) != 0)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is being watched already", asset), "Give another --asset");
  return lock;
}

std::optional<double> StateStore::sign_of_life(const std::string& asset) const {
  const Descriptor lock = lock_file("watch", asset);
  struct flock whole = {.l_type = F_WRLCK};
  if (::fcntl(lock.get(), F_OFD_GETLK, &whole) != 0 || whole.l_type == F_UNLCK) return std::nullopt;
  struct stat status = {};
  return ::fstat(lock.get(), &status) == 0 ? static_cast<double>(status.st_mtime) : 0;
}

Descriptor StateStore::claim_versions(const std::string& asset) const {
  Descriptor lock = lock_file("versions", asset);
  if (struct flock whole = {.l_type = F_WRLCK}; ::fcntl(lock.get(), F_OFD_SETLKW, &whole) != 0)
    throw Error(ErrorCode::cancelled, "Stopped while another change was under way", "");
  return lock;
}

bool is_asset_name(const std::string& name) {
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/' || c == '\x7F'; };
  return !name.empty() && name.size() <= kMostNameBytes && name == trim(name) && !name.starts_with('.') &&
         data::is_utf8(name) && std::ranges::none_of(name, is_unfit);
}

void require_asset_name(const std::string& name) {
  if (is_asset_name(name)) return;
  throw Error(ErrorCode::bad_usage, fmt::format("'{}' cannot be the name of an asset", shortened(name)),
              fmt::format("Give up to {} bytes, without a slash or a leading dot", kMostNameBytes));
}

double now() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

void pause(double seconds) { ::poll(nullptr, 0, static_cast<int>(1000 * seconds)); }

std::string utc_text(double seconds) {
  return replaced(format_time(std::floor(seconds), Clock::calendar), " ", "T") + 'Z';
}

}  // namespace andon::line
