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

  explicit Database(const std::string& path);

  /// Runs one statement, with `values` bound as text.
  std::vector<Row> run(const char* sql, std::initializer_list<std::string_view> values = {}) const;
  /// All that `work` writes is kept, or none of it.
  void transaction(const std::function<void()>& work) const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// A full-text query. Each word is a quoted string, so none is read as syntax.
std::string any_of_words(const std::vector<std::string>& words);

}  // namespace andon
