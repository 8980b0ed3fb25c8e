#include "tasks/inspect/inputs.hpp"

#include <fmt/core.h>

#include <set>

#include "tasks/images/good_images.hpp"

namespace andon::inspection {
namespace {

namespace fs = std::filesystem;

ImageSet list_scored(const std::string& path, const Context& ctx) {
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  return list_images(layout ? layout->test.value_or(path) : path, ctx);
}

}  // namespace

ImageSet list_batch(std::span<const std::string> paths, const Context& ctx) {
  if (paths.size() == 1) return list_scored(paths[0], ctx);
  ImageSet batch{fmt::format("{} and {} more", paths[0], paths.size() - 1)};
  std::set<fs::path> seen;
  std::set<std::string> names;
  for (const std::string& path : paths) {
    ImageSet listed = list_scored(path, ctx);
    batch.unread_files += listed.unread_files;
    const bool folder = fs::is_directory(path);
    const std::string name = folder ? fs::canonical(path).filename().string() + '/' : "";
    std::string prefix = name;
    for (int copy = 2; !names.insert(folder ? prefix : prefix + listed.files[0].id).second; ++copy)
      prefix = fmt::format("{}/{}", copy, name);
    for (ImageFile& file : listed.files) {
      std::error_code ignored;
      if (!seen.insert(fs::weakly_canonical(absolute(file.path).parent_path(), ignored) / file.path.filename()).second)
        continue;
      file.id = fs::path(prefix + file.id).relative_path();
      batch.files.push_back(std::move(file));
    }
  }
  return batch;
}

ImageSet list_good(const std::string& path, const Context& ctx) {
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  ImageSet set = list_images(layout ? layout->train : path, ctx);
  keep_good(set, ctx);
  return set;
}

}  // namespace andon::inspection
