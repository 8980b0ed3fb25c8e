#include "monitor/rotated_files.hpp"

#include <zlib.h>

#include <algorithm>

namespace andon::monitor {
namespace {

struct Sibling {
  std::filesystem::path path;
  std::uint64_t inode = 0;
  double modified = 0;
};

std::vector<Sibling> siblings_of(const std::filesystem::path& log) {
  std::vector<Sibling> siblings;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(std::filesystem::absolute(log).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    struct stat status = {};
    if (entry->path().filename() != log.filename() && ::stat(entry->path().c_str(), &status) == 0 &&
        S_ISREG(status.st_mode))
      siblings.push_back({entry->path(), status.st_ino, modified_time(status)});
  }
  std::ranges::sort(siblings, {}, &Sibling::modified);
  return siblings;
}

/// The same for pump.csv.1 and pump.csv.2.gz.
std::string rotation_pattern(const std::filesystem::path& path) {
  std::string name = (path.extension() == ".gz" ? path.stem() : path.filename()).string();
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

}  // namespace

double modified_time(const struct stat& status) {
  return static_cast<double>(status.st_mtim.tv_sec) + 1e-9 * static_cast<double>(status.st_mtim.tv_nsec);
}

RotatedFile::RotatedFile(const std::filesystem::path& path, std::uint64_t offset)
    : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (file_ && gzdirect(file_.get()) >= 0 && gzseek(file_.get(), static_cast<z_off_t>(offset), SEEK_SET) < 0)
    file_.reset();
}

void RotatedFile::read(std::string& block) {
  const int size = file_ ? gzread(file_.get(), block.data(), static_cast<unsigned>(block.size())) : 0;
  block.resize(static_cast<std::size_t>(std::max(size, 0)));
}

std::vector<std::filesystem::path> rotated_files(const std::filesystem::path& log, const FilePosition& position) {
  const auto continues = [&](const Sibling& sibling) {
    // A header alone is no proof: another machine's log has the same one.
    const bool may_be_copy = position.lines > 1 && sibling.path.filename().string().starts_with(log.stem().string());
    if (sibling.modified < position.modified - 2 || (sibling.inode != position.inode && !may_be_copy)) return false;
    std::string there(position.tail.size(), '\0');
    RotatedFile(sibling.path, position.offset - there.size()).read(there);
    return there == position.tail;
  };
  const std::vector<Sibling> siblings = siblings_of(log);
  const auto first = std::ranges::find_if(siblings, continues);
  std::vector<std::filesystem::path> files;
  for (auto sibling = first; sibling != siblings.end(); ++sibling) {
    if (rotation_pattern(sibling->path) == rotation_pattern(first->path)) files.push_back(sibling->path);
  }
  return files;
}

}  // namespace andon::monitor
