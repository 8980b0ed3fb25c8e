#include "report/earlier_outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/file.hpp"
#include "core/hash.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::create_hard_links, error);
  if (error) fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::skip_existing);
}

}  // namespace

bool is_default_folder(const fs::path& folder) {
  const fs::path name = folder.filename();
  return name == kDefaultRunFolder || name == kDefaultFleetFolder || name == kDefaultInspectionFolder;
}

void keep_earlier_outputs(const fs::path& record, std::string_view reason, const Context& ctx) try {
  const fs::path folder = record.parent_path();
  const std::string digest = sha256(read_file(record, SIZE_MAX, ErrorCode::bad_output));
  const fs::path kept = folder / "earlier" / digest.substr(0, 8);
  if (!fs::exists(kept)) {  // else a command that was stopped has kept them
    const fs::path partial = kept.parent_path() / ".partial";
    fs::remove_all(partial);
    fs::create_directories(partial);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path name = entry.path().filename();
      if (is_own_output(entry.path()) || (name == "assets" && record.filename() == "fleet.json"))
        link_or_copy(entry.path(), partial / name);
    }
    fs::rename(partial, kept);
  }
  ctx.warn(fmt::format("{} Its files are now in '{}'. Give each its own folder with --out.", reason, kept.string()));
} catch (const fs::filesystem_error& error) {
  throw Error(
      ErrorCode::bad_output,
      fmt::format("Cannot keep the earlier results in '{}': {}", record.parent_path().string(), error.code().message()),
      "Choose another folder with --out");
}

}  // namespace andon
