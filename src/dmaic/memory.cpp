#include "dmaic/memory.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "core/hash.hpp"
#include "dmaic/sop_json.hpp"

namespace andon {
namespace {

constexpr int kFormat = 1;

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::optional<std::filesystem::path> user_data_path(std::string_view name) {
  for (const auto& [variable, below] : {std::pair{"XDG_DATA_HOME", "andon"}, std::pair{"HOME", ".local/share/andon"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && base[0] == '/') return std::filesystem::path(base) / below / name;
  }
  return {};
}

template <class Action>
void Memory::guarded(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    database_.reset();
    ctx_.warn(
        fmt::format("The memory at {} cannot be used ({}), so this run goes without. Move that file away to start "
                    "afresh, or pass --no-memory.",
                    path_, error.what()));
  }
}

Memory::Memory(const std::optional<std::filesystem::path>& path, const Context& ctx)
    : ctx_(ctx), path_(path.value_or("")) {
  if (!path) return;
  guarded([&] {
    std::filesystem::create_directories(path->parent_path());
    database_.emplace(path_);
    const int format = std::stoi(database_->run("PRAGMA user_version")[0][0]);
    if (format > kFormat) throw std::runtime_error("a newer Andon wrote it");
    if (format == kFormat) return;
    database_->run("BEGIN IMMEDIATE");
    database_->run("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL)");
    database_->run(fmt::format("PRAGMA user_version = {}", kFormat).c_str());
    database_->run("COMMIT");
  });
}

template <class Ask>
auto Memory::recall(const std::string& question, Ask ask) -> Recalled<decltype(ask())> {
  const std::string key = sha256(question);
  Recalled<decltype(ask())> recalled;
  guarded([&] {
    if (!database_) return;
    for (const Database::Row& row : database_->run("SELECT answer FROM answers WHERE question = ?", {key})) {
      nlohmann::json::parse(row[0]).get_to(recalled.answer);
      recalled.from_memory = true;
    }
  });
  if (recalled.from_memory) return recalled;
  recalled.answer = ask();
  guarded([&] {
    if (database_) database_->run("INSERT OR REPLACE INTO answers VALUES (?, ?)", {key, dump(recalled.answer)});
  });
  return recalled;
}

Recalled<std::vector<std::string>> Memory::keywords(const Inspector& inspector, const Schema& schema) {
  nlohmann::json question = nlohmann::json::array({inspector.name()});
  for (const ColumnSpec& column : schema.columns) question.push_back({column.name, column.unit, name_of(column.type)});
  return recall(dump(question), [&] { return inspector.keywords(schema, ctx_); });
}

Recalled<Sop> Memory::advise(const Consultant& consultant, const std::string& task, const Profile& profile) {
  return recall(dump({consultant.name(), task, name_of(profile.kind), profile.traits, profile.keywords}),
                [&] { return consultant.advise(task, profile, ctx_); });
}

}  // namespace andon
