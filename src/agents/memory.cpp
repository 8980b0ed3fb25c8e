#include "agents/memory.hpp"

#include <fmt/core.h>

#include "agents/sop_json.hpp"
#include "core/hash.hpp"

namespace andon {
namespace {

constexpr int kMemoryFormat = 1;

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool worth_keeping(const Insight& /*insight*/) { return true; }
bool worth_keeping(const Sop& sop) { return !sop.incomplete; }

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Insight, keywords, meanings)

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
    if (format > kMemoryFormat) throw std::runtime_error("a newer Andon wrote it");
    if (format == kMemoryFormat) return;
    database_->run("BEGIN IMMEDIATE");
    database_->run("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL)");
    database_->run(fmt::format("PRAGMA user_version = {}", kMemoryFormat).c_str());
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
    if (database_ && worth_keeping(recalled.answer))
      database_->run("INSERT OR REPLACE INTO answers VALUES (?, ?)", {key, dump(recalled.answer)});
  });
  return recalled;
}

Recalled<Insight> Memory::inspect(const Inspector& inspector, const std::string& task, const Profile& profile,
                                  const Table& data) {
  nlohmann::json question = nlohmann::json::array({inspector.name(), task});
  for (const ColumnSpec& column : data.schema.columns)
    question.push_back({column.name, column.unit, name_of(column.type)});
  return recall(dump(question), [&] { return inspector.inspect(task, profile, data, ctx_); });
}

Recalled<Sop> Memory::advise(const Consultant& consultant, const std::string& task, const Profile& profile) {
  return recall(dump({consultant.name(), task, name_of(profile.kind), profile.traits, profile.keywords}),
                [&] { return consultant.advise(task, profile, ctx_); });
}

}  // namespace andon
