#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>

#include "services/service.hpp"
#include "services/sqlite.hpp"

namespace andon::inspection {

/// The answers that have been paid for, each stored as it arrives. Threads may share it.
class AnswerLog {
 public:
  /// An empty path keeps them in memory. Throws ErrorCode::bad_output.
  explicit AnswerLog(const std::filesystem::path& file);

  /// Gives the stored answer to this question, or else that of `ask`. A failure is not stored.
  Json through(const Json& question, const std::function<Json()>& ask);
  std::size_t reused() const { return reused_; }

 private:
  std::vector<Database::Row> run(const char* sql, std::initializer_list<std::string_view> values = {});

  std::string file_;
  std::mutex mutex_;
  std::optional<Database> database_;
  std::atomic<std::size_t> reused_ = 0;
};

}  // namespace andon::inspection
