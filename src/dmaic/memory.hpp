// What agents concluded in earlier runs (DMAIC-IAD, 3.7), in SQLite. Runs may share it. A key holds everything that the
// agent read, so memory changes no result, and a memory that cannot be used is only a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dmaic/agents.hpp"
#include "dmaic/sqlite.hpp"

namespace andon {

/// $XDG_DATA_HOME/andon/NAME, or the same under ~/.local/share; nothing if neither is set.
std::optional<std::filesystem::path> user_data_path(std::string_view name);

template <class Answer>
struct Recalled {
  Answer answer;
  bool from_memory = false;
};

class Memory {
 public:
  /// Without a path, nothing is recalled or kept.
  Memory(const std::optional<std::filesystem::path>& path, const Context& ctx);

  Recalled<std::vector<std::string>> keywords(const Inspector& inspector, const Schema& schema);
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
