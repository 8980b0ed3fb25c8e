#include "monitor/home.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/environment.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/time.hpp"

namespace andon::monitor {
namespace {

namespace fs = std::filesystem;

constexpr int kHomeFormat = 1;
constexpr std::size_t kMostNameBytes = 80;

constexpr std::array kTables{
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

fs::path home_folder(const fs::path& given) {
  const std::optional<fs::path> folder = given.empty() ? user_data_path("line") : given;
  if (!folder) throw Error(ErrorCode::bad_usage, "There is no home folder for Andon's state", "Name one with --state");
  return fs::absolute(*folder);
}

Database open_home(const fs::path& folder) try {
  const fs::path file = folder / "line.sqlite";
  for (const char* part : {"locks", "images"}) fs::create_directories(folder / part);
  Database db(file);
  const auto format = [&] { return std::stoi(db.run("PRAGMA user_version")[0][0]); };
  if (format() == 0) {
    const Descriptor first(::open((folder / "locks/first").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    struct flock whole = {.l_type = F_WRLCK};
    ::fcntl(first.get(), F_OFD_SETLKW, &whole);  // a change of journal does not wait for other connections
    db.run("PRAGMA journal_mode = WAL");
    db.transaction([&] {
      if (format() != 0) return;
      for (const char* table : kTables) db.run(table);
      db.run(fmt::format("PRAGMA user_version = {}", kHomeFormat).c_str());
    });
  }
  if (format() > kHomeFormat) throw std::runtime_error("a later Andon wrote it");
  return db;
} catch (const std::runtime_error& error) {
  throw Error(ErrorCode::bad_output, fmt::format("The state in {} cannot be used: {}", folder.string(), error.what()),
              "Name another folder with --state");
}

}  // namespace

Home::Home(const fs::path& folder) : folder_(home_folder(folder)), db_(open_home(folder_)) {}

Descriptor Home::lock_file(const std::string& purpose, const std::string& asset) const {
  const fs::path file = folder_ / "locks" / (purpose + '-' + sha256(asset).substr(0, 32));
  Descriptor lock(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.get() < 0) throw Error(ErrorCode::bad_output, "Cannot write " + file.string(), "Check its permissions");
  return lock;
}

Descriptor Home::claim_watch(const std::string& asset) const {
  Descriptor lock = lock_file("watch", asset);
  if (struct flock whole = {.l_type = F_WRLCK}; ::fcntl(lock.get(), F_OFD_SETLK, &whole) != 0)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is being watched already", asset), "Give another --asset");
  return lock;
}

bool Home::is_watched(const std::string& asset) const {
  struct flock whole = {.l_type = F_WRLCK};
  return ::fcntl(lock_file("watch", asset).get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

Descriptor Home::claim_versions(const std::string& asset) const {
  Descriptor lock = lock_file("versions", asset);
  if (struct flock whole = {.l_type = F_WRLCK}; ::fcntl(lock.get(), F_OFD_SETLKW, &whole) != 0)
    throw Error(ErrorCode::cancelled, "Stopped while another change was under way", "");
  return lock;
}

void require_asset_name(const std::string& name) {
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/' || c == '\x7F'; };
  if (!name.empty() && name.size() <= kMostNameBytes && name == trim(name) && !name.starts_with('.') &&
      data::is_utf8(name) && std::ranges::none_of(name, is_unfit))
    return;
  throw Error(ErrorCode::bad_usage, fmt::format("'{}' cannot be the name of an asset", shortened(name)),
              fmt::format("Give up to {} bytes, without a slash or a leading dot", kMostNameBytes));
}

double now() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

std::string utc_text(double seconds) {
  return replaced(format_time(std::floor(seconds), Clock::calendar), " ", "T") + 'Z';
}

}  // namespace andon::monitor
