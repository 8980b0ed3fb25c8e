#include "serve/confinement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

namespace andon::serve {

namespace fs = std::filesystem;

Confinement::Confinement(const std::string& folder) {
  std::error_code error;
  root_ = fs::canonical(folder, error);
  if (error || !fs::is_directory(root_))
    throw Error(ErrorCode::bad_usage, "There is no folder " + folder, "Check the path");
}

bool Confinement::holds(const fs::path& path) const { return std::ranges::mismatch(root_, path).in1 == root_.end(); }

std::string Confinement::inside(const std::string& path, const std::string& field) const {
  const auto resolved = [&](const fs::path& given) {
    std::error_code error;
    fs::path whole = fs::weakly_canonical(given, error);
    bool dangles = false;  // a link that leads nowhere yet stays in the path
    for (fs::path part = whole; !error && part != root_ && part.has_relative_path(); part = part.parent_path()) {
      std::error_code ignored;
      dangles |= fs::is_symlink(part, ignored);
    }
    if (error || dangles || !holds(whole)) {
      throw Error(
          ErrorCode::bad_usage,
          fmt::format("'{}' leads outside the folder that this server is confined to: {}", field, shortened(path)),
          "Give a path inside it, without links that lead out");
    }
    return whole;
  };
  const fs::path whole = resolved(root_ / path);
  std::set<fs::path> seen{whole};
  for (std::vector<fs::path> folders{whole}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code ignored;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied, ignored)) {
      if (!entry.is_symlink()) continue;
      if (const fs::path target = resolved(entry.path()); seen.insert(target).second) folders.push_back(target);
    }
  }
  return whole == root_ ? "." : (fs::path(".") / whole.lexically_relative(root_)).string();
}

}  // namespace andon::serve
