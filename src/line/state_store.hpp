// The folder that watches, the server and feedback share: one SQLite file, and the models and images that it names.
#pragma once

#include <filesystem>
#include <optional>

#include "core/context.hpp"
#include "core/descriptor.hpp"
#include "services/service.hpp"
#include "services/sqlite.hpp"

namespace andon::line {

/// A name or id that the state store does not have.
class NotFound : public Error {
 public:
  NotFound(const std::string& cause, const std::string& remedy) : Error(ErrorCode::bad_usage, cause, remedy) {}
};

/// One thread's connection to it.
class StateStore {
 public:
  /// An empty `folder` is the user's own. It waits half a minute for another program's lock. Throws
  /// ErrorCode::bad_output, also if the database is empty or missing in a folder that has been used.
  explicit StateStore(const std::filesystem::path& folder);
  /// This one waits for another program's lock until `ctx` is cancelled.
  StateStore(const std::filesystem::path& folder, const Context& ctx);

  const std::filesystem::path& folder() const { return folder_; }
  const Database& db() const { return db_; }
  std::filesystem::path model_file(const std::string& sha256) const { return folder_ / "models" / (sha256 + ".andon"); }
  std::filesystem::path image_file(const std::string& event) const { return folder_ / "images" / event; }

  /// A watch holds this claim while it runs. Throws ErrorCode::bad_usage if another watch has it.
  Descriptor claim_watch(const std::string& asset) const;
  /// Says when the watch last touched its claim, in seconds since 1970, or nothing if no watch runs. That needs no
  /// database, which may be locked.
  std::optional<double> sign_of_life(const std::string& asset) const;
  /// Hold this claim while the asset's versions change. It waits for any other holder.
  Descriptor claim_versions(const std::string& asset) const;

 private:
  Descriptor lock_file(const std::string& purpose, const std::string& asset) const;

  std::filesystem::path folder_;
  Database db_;
};

/// Gives the folder's absolute path. An empty one is the user's own.
std::filesystem::path state_store_folder(const std::filesystem::path& given);

bool is_asset_name(const std::string& name);
/// Throws ErrorCode::bad_usage.
void require_asset_name(const std::string& name);

/// Gives the seconds since 1970, which `utc_text` writes as 2024-03-13T06:00:00Z.
double now();
std::string utc_text(double seconds);
/// Returns early on a signal.
void pause(double seconds);

}  // namespace andon::line
