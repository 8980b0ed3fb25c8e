#include "services/sqlite.hpp"

#include <sqlite3.h>

#include <stdexcept>

namespace andon {

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  if (status != SQLITE_OK) throw std::runtime_error(sqlite3_errstr(status));
  sqlite3_busy_timeout(connection, 5000);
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

void Database::transaction(const std::function<void()>& work) const {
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
