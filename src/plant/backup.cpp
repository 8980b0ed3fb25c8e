#include "plant/backup.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <fstream>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "line/state_store.hpp"

namespace andon::plant {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStateDatabase = "line.sqlite";
constexpr const char* kManifest = "backup.json";
constexpr std::size_t kMostManifestBytes = std::size_t{1} << 30U;

std::string file_sha256(const fs::path& file, const Context& ctx) {
  std::ifstream in(file, std::ios::binary);
  Sha256 hash;
  for (std::string block(std::size_t{1} << 16U, '\0'); in.read(block.data(), std::ssize(block)) || in.gcount() > 0;) {
    ctx.throw_if_cancelled();
    hash.add({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  return in.eof() ? hash.hex() : "";
}

void copy_privately(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
  fs::permissions(to, fs::perms::owner_read | fs::perms::owner_write);
}

/// Renames it once all that has been written to its disk is safe there.
void move_into_place(const fs::path& from, const fs::path& to) {
  const Descriptor folder(::open(from.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::syncfs(folder.get()) != 0) throw fs::filesystem_error("", to, {errno, std::generic_category()});
  fs::rename(from, to);
  ::fsync(folder.get());
}

/// The database comes first. A model is stored before the version that names it, and never removed. Pictures and runs
/// may be removed meanwhile, as they would have been a moment later.
void copy_state(const fs::path& state, const fs::path& into, const Context& ctx) {
  Database(state / kStateDatabase).run("VACUUM INTO ?", {(into / kStateDatabase).string()});
  const Database copy(into / kStateDatabase);
  for (const Database::Row& row : copy.run("SELECT DISTINCT 'models/' || sha256 || '.andon' FROM versions"))
    copy_privately(state / row[0], into / row[0]);
  std::vector<fs::path> folders{"images"};
  for (const Database::Row& row : copy.run("SELECT id FROM runs WHERE status NOT IN ('queued', 'running')"))
    folders.push_back(fs::path("runs") / row[0]);
  for (const fs::path& folder : folders) {
    std::error_code gone;
    for (fs::recursive_directory_iterator entry(state / folder, gone); !gone && entry != fs::end(entry);
         entry.increment(gone)) {
      ctx.progress("Copying");
      try {
        if (entry->is_regular_file()) copy_privately(*entry, into / entry->path().lexically_relative(state));
      } catch (const fs::filesystem_error&) {
        if (fs::exists(*entry)) throw;
      }
    }
    if (gone && gone != std::errc::no_such_file_or_directory) throw fs::filesystem_error("", state / folder, gone);
  }
}

bool is_part_of_state(const fs::path& name) {
  const std::string first = name.empty() ? "" : name.begin()->string();
  return name == name.lexically_normal() &&
         (name == kStateDatabase || first == "models" || first == "images" || first == "runs");
}

Json checked_files(const fs::path& backup, const Context& ctx) {
  const auto refuse = [&](const std::string& cause) {
    return Error(ErrorCode::bad_data, fmt::format("The backup in {} is damaged: {}", backup.string(), cause),
                 "Restore another");
  };
  const Json manifest =
      Json::parse(read_file(backup / kManifest, kMostManifestBytes, ErrorCode::bad_data), nullptr, false);
  if (text_at(manifest, "/files/line.sqlite").empty()) throw refuse(std::string(kManifest) + " lists no database");
  for (const auto& [name, digest] : manifest["files"].items()) {
    if (!is_part_of_state(name) || !fs::is_regular_file(backup / name) || digest != file_sha256(backup / name, ctx))
      throw refuse(name + " is missing or has changed");
  }
  return manifest["files"];
}

}  // namespace

BackupSize back_up(const fs::path& state, const fs::path& backup, const Context& ctx) {
  const fs::path source = line::state_store_folder(state);
  std::error_code ignored;
  if (fs::file_size(source / kStateDatabase, ignored) == 0 || ignored)
    throw Error(ErrorCode::bad_usage, "There is no state in " + source.string(), "Name its folder with --state");
  const fs::path target = (fs::absolute(backup) / "").lexically_normal().parent_path();
  if (fs::exists(target, ignored))
    throw Error(ErrorCode::bad_output, backup.string() + " exists already", "Name a new folder");
  fs::create_directories(target.parent_path(), ignored);
  std::string partial = target.parent_path() / ".andon-backup-XXXXXX";
  if (::mkdtemp(partial.data()) == nullptr)
    throw Error(ErrorCode::bad_output, "Cannot write in " + target.parent_path().string(), "Check its permissions");
  try {
    copy_state(source, partial, ctx);
    BackupSize size;
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(partial)) {
      if (!entry.is_regular_file()) continue;
      files[entry.path().lexically_relative(partial)] = file_sha256(entry, ctx);
      size = {size.files + 1, size.bytes + entry.file_size()};
    }
    store_file(fs::path(partial) / kManifest,
               nlohmann::json{{"made", line::utc_text(line::now())}, {"files", files}}.dump(1) + '\n');
    move_into_place(partial, target);
    return size;
  } catch (const std::runtime_error& error) {
    fs::remove_all(partial, ignored);
    if (dynamic_cast<const Error*>(&error) != nullptr) throw;
    throw Error(ErrorCode::bad_output, fmt::format("The backup has failed: {}", error.what()), "");
  }
}

/// The database comes last, so a restore that is cut short can be made again.
BackupSize restore(const fs::path& backup, const fs::path& state, const Context& ctx) {
  const fs::path target = line::state_store_folder(state);
  std::error_code error;
  for (const char* ending : {"", "-wal"}) {
    if (fs::exists(target / (std::string(kStateDatabase) + ending), error))
      throw Error(ErrorCode::bad_output, target.string() + " holds a state",
                  "Stop Andon and move that folder away, or name another with --state");
  }
  const Json files = checked_files(backup, ctx);
  make_private_folder(target, error);
  if (error)
    throw Error(ErrorCode::bad_output, fmt::format("Cannot make {}: {}", target.string(), error.message()), "");
  const fs::path database = target / "restored.sqlite";
  BackupSize size;
  for (const auto& [name, digest] : files.items()) {
    ctx.progress("Copying");
    copy_privately(backup / name, name == kStateDatabase ? database : target / name);
    size = {size.files + 1, size.bytes + fs::file_size(backup / name)};
  }
  Database(database).run("PRAGMA journal_mode = WAL");
  move_into_place(database, target / kStateDatabase);
  return size;
}

}  // namespace andon::plant
