#include "line/rotated_files.hpp"

#include <zlib.h>

#include <algorithm>

#include "data/cells/words.hpp"

namespace andon::line {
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

/// The pattern is the same for pump1.csv.1 and pump1.csv.2.gz, but not for pump2.csv.1. It is empty for a name without
/// the log's `stem`.
std::string rotation_pattern(const std::filesystem::path& path, const std::string& stem) {
  std::string name = (path.extension() == ".gz" ? path.stem() : path.filename()).string();
  const std::size_t at = name.find(stem);
  if (at == std::string::npos || stem.empty()) return "";
  // Digits that touch the stem may be a date, or another machine's number. Their count tells these apart.
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t begin = at == 0 ? 0 : name.find_last_not_of(kDigits, at - 1) + 1;
  const std::size_t end = std::min(name.find_first_not_of(kDigits, at + stem.size()), name.size());
  name.replace(begin, end - begin, end - begin, '/');
  std::erase_if(name, data::is_digit);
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
  const std::string stem = log.stem().string();
  const auto continues = [&](const Sibling& sibling) {
    // A header alone is no proof: another machine's log has the same one.
    const bool may_be_copy = position.lines > 1 && sibling.path.filename().string().find(stem) != std::string::npos;
    if (sibling.modified < position.modified - 2 || (sibling.inode != position.inode && !may_be_copy)) return false;
    std::string there(position.tail.size(), '\0');
    RotatedFile(sibling.path, position.offset - there.size()).read(there);
    return there == position.tail;
  };
  const std::vector<Sibling> siblings = siblings_of(log);
  const auto first = std::ranges::find_if(siblings, continues);
  if (first == siblings.end()) return {};
  std::vector<std::filesystem::path> files{first->path};
  const std::string pattern = rotation_pattern(first->path, stem);
  for (auto later = first + 1; later != siblings.end() && !pattern.empty(); ++later) {
    if (rotation_pattern(later->path, stem) == pattern) files.push_back(later->path);
  }
  return files;
}

}  // namespace andon::line
