#include "tasks/inspect/answer_log.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "core/parsing.hpp"

namespace andon::inspection {

AnswerLog::AnswerLog(const std::filesystem::path& file) : file_(file.empty() ? ":memory:" : absolute(file)) {
  run("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL)");
}

std::vector<Database::Row> AnswerLog::run(const char* sql, std::initializer_list<std::string_view> values) try {
  const std::scoped_lock lock(mutex_);
  if (!database_) database_.emplace(file_);
  return database_->run(sql, values);
} catch (const std::runtime_error& error) {
  throw Error(ErrorCode::bad_output, fmt::format("Cannot keep the answers in {}: {}", file_, error.what()),
              "Check the disk, or move that file away");
}

Json AnswerLog::through(const Json& question, const std::function<Json()>& ask) {
  const std::string key = sha256(compact(question));
  const auto stored = [&] { return run("SELECT answer FROM answers WHERE question = ?", {key}); };
  if (const std::vector<Database::Row> rows = stored(); !rows.empty()) {
    ++reused_;
    return parse_json(rows[0][0]);
  }
  // Of two threads with one question, both take the first answer, as a resumed batch will.
  run("INSERT OR IGNORE INTO answers VALUES (?, ?)", {key, compact(ask())});
  return parse_json(stored().at(0)[0]);
}

}  // namespace andon::inspection
