#include "core/environment.hpp"

#include <cstdlib>

#include "core/file.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> user_path(const char* variable, const char* below_home, std::string_view name) {
  fs::path base = environment(variable);
  if (!base.is_absolute()) base = fs::path(environment("HOME")) / below_home;
  return base.is_absolute() ? std::optional(base / "andon" / name) : std::nullopt;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<fs::path> user_data_path(std::string_view name) {
  const std::optional<fs::path> folder = user_path("XDG_DATA_HOME", ".local/share", "");
  if (!folder) return {};
  std::error_code reported_on_writing;
  make_private_folder(*folder, reported_on_writing);
  return *folder / name;
}

std::optional<fs::path> user_config_path(std::string_view name) {
  return user_path("XDG_CONFIG_HOME", ".config", name);
}

}  // namespace andon
