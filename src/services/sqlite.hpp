#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;

namespace andon {

/// One SQLite connection, which waits for other processes' locks. Failures throw std::runtime_error.
class Database {
 public:
  using Row = std::vector<std::string>;

  /// This is told how many seconds a statement has waited for a lock, and says whether it waits on.
  using KeepWaiting = std::function<bool(double seconds)>;

  /// Without `keep_waiting`, a statement waits for five seconds.
  explicit Database(const std::string& path, KeepWaiting keep_waiting = {});

  /// Runs one statement, with `values` bound as text.
  std::vector<Row> run(const char* sql, std::initializer_list<std::string_view> values = {}) const;
  /// All that `work` writes is kept, or none of it. Inside another transaction, it is a part of that one.
  void transaction(const std::function<void()>& work) const;

 private:
  void require_file() const;

  std::unique_ptr<KeepWaiting> keep_waiting_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// Gives a full-text query. Each word is a quoted string, so none is read as syntax.
std::string any_of_words(const std::vector<std::string>& words);

}  // namespace andon
