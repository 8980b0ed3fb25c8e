#include "services/hub_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "core/environment.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

fs::path variable_or(const char* name, const fs::path& otherwise) {
  return environment(name).empty() ? otherwise : fs::path(environment(name));
}

}  // namespace

fs::path hub_home() {
  return variable_or("HF_HOME",
                     variable_or("XDG_CACHE_HOME", fs::path(environment("HOME")) / ".cache") / "huggingface");
}

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string promised_sha256(fs::path file) {
  constexpr int kMostLinks = 40;
  std::error_code no_link;
  for (int links = 0; links < kMostLinks && !no_link; ++links) {
    if (file.parent_path().filename() == "blobs" && is_hex(file.filename().native(), 64)) return file.filename();
    file = file.parent_path() / fs::read_symlink(file, no_link);
  }
  return "";
}

HubCache::HubCache(const HubFile& wanted, const std::optional<fs::path>& root)
    : root_(root.value_or(variable_or("HF_HUB_CACHE", hub_home() / "hub"))), name_("models--"), file_(wanted.name) {
  for (const char c : wanted.repository) name_ += c == '/' ? "--" : std::string(1, c);
}

std::optional<fs::path> HubCache::file() const {
  std::string commit;
  std::ifstream(root_ / name_ / "refs/main") >> commit;
  const fs::path file = root_ / name_ / "snapshots" / commit / file_;
  std::error_code ignored;
  return is_hex(commit, 40) && fs::is_regular_file(file, ignored) ? std::optional(file) : std::nullopt;
}

void HubCache::publish(const std::string& identity, const std::string& commit) const {
  const fs::path file = root_ / name_ / "snapshots" / commit / file_;
  fs::create_directories(file.parent_path());
  fs::remove(file);
  std::error_code without_links;
  fs::create_symlink(fs::path("../../blobs") / identity, file, without_links);
  if (without_links) fs::rename(blob(identity), file);

  const fs::path reference = root_ / name_ / "refs/main";
  const fs::path staged = root_ / name_ / ("main." + std::to_string(getpid()));
  fs::create_directories(reference.parent_path());
  std::ofstream(staged) << commit;
  fs::rename(staged, reference);
}

}  // namespace andon
