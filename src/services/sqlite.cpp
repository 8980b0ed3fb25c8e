#include "services/sqlite.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

namespace andon {
namespace {

constexpr int kQuickLockTries = 20;  // a millisecond apart, since most locks are that brief
constexpr int kLockTryMilliseconds = 20;

int on_lock(void* keep_waiting, int tries) {
  const double seconds = std::max(0, tries - kQuickLockTries) * kLockTryMilliseconds / 1000.0;
  if (!(*static_cast<Database::KeepWaiting*>(keep_waiting))(seconds)) return 0;
  sqlite3_sleep(tries < kQuickLockTries ? 1 : kLockTryMilliseconds);
  return 1;
}

}  // namespace

Database::Database(const std::string& path, KeepWaiting keep_waiting)
    : keep_waiting_(std::make_unique<KeepWaiting>(std::move(keep_waiting))), connection_(nullptr, sqlite3_close) {
  if (!*keep_waiting_) *keep_waiting_ = [](double seconds) { return seconds < 5; };
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  if (status != SQLITE_OK) throw std::runtime_error(sqlite3_errstr(status));
  sqlite3_busy_handler(connection, on_lock, keep_waiting_.get());
}

std::vector<Database::Row> Database::run(const char* sql, std::initializer_list<std::string_view> values) const {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  int index = 0;
  for (const std::string_view value : values) {
    if (status != SQLITE_OK) break;
    status = sqlite3_bind_text64(prepared, ++index, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC,
                                 SQLITE_UTF8);
  }
  std::vector<Row> rows;
  if (status == SQLITE_OK) status = sqlite3_step(prepared);
  for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, column));
      row.emplace_back(text == nullptr ? "" : text, static_cast<std::size_t>(sqlite3_column_bytes(prepared, column)));
    }
  }
  if (status != SQLITE_DONE) throw std::runtime_error(sqlite3_errmsg(connection_.get()));
  return rows;
}

/// In WAL mode, SQLite would go on writing to a log that belongs to no database.
void Database::require_file() const {
  const std::string file = sqlite3_db_filename(connection_.get(), "main");
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (std::error_code ignored; moved != 0 || std::filesystem::file_size(file, ignored) == 0)
    throw std::runtime_error(file + " was deleted, replaced or emptied while it was in use");
}

void Database::transaction(const std::function<void()>& work) const {
  if (sqlite3_get_autocommit(connection_.get()) == 0) return work();
  require_file();
  run("BEGIN IMMEDIATE");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

std::string any_of_words(const std::vector<std::string>& words) {
  std::string query;
  for (std::string word : words) {
    std::erase(word, '"');
    query += (query.empty() ? "\"" : " OR \"") + word + '"';
  }
  return query;
}

}  // namespace andon
