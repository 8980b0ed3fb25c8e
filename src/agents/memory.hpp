// What agents concluded in earlier runs (DMAIC-IAD, 3.7), in SQLite. Runs may share it. A key holds everything that an
// embedded agent read, so memory changes none of their results, and a memory that cannot be used is only a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agents/agents.hpp"
#include "services/sqlite.hpp"

namespace andon {

template <class Answer>
struct Recalled {
  Answer answer;
  bool from_memory = false;
};

class Memory {
 public:
  /// Without a path, nothing is recalled or kept.
  Memory(const std::optional<std::filesystem::path>& path, const Context& ctx);

  /// By the task and the schema, whatever the statistics.
  Recalled<Insight> inspect(const Inspector& inspector, const std::string& task, const Profile& profile,
                            const Table& data);
  Recalled<Sop> advise(const Consultant& consultant, const std::string& task, const Profile& profile);

 private:
  template <class Ask>
  auto recall(const std::string& question, Ask ask) -> Recalled<decltype(ask())>;
  template <class Action>
  void guarded(Action action);

  const Context& ctx_;
  std::string path_;
  std::optional<Database> database_;
};

}  // namespace andon
