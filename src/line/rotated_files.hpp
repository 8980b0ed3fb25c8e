// Finds where the rest of a log went when it was rotated: renamed, or copied and emptied, and perhaps packed.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct gzFile_s;

namespace andon::line {

/// How far a file has been read, and enough to know it again under another name.
struct FilePosition {
  std::uint64_t inode = 0;
  std::uint64_t offset = 0;
  std::uint64_t lines = 0;
  double modified = 0;  // the file's date when it was last read
  std::string tail;     // the bytes before the offset
};

double modified_time(const struct stat& status);

/// Reads a file whether it is gzipped or not.
class RotatedFile {
 public:
  RotatedFile(const std::filesystem::path& path, std::uint64_t offset);
  /// Fills the block as far as it can. An empty one is the end, or a failure.
  void read(std::string& block);

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Gives the file beside `log` that holds what was read up to `position`, and then those that were rotated after it,
/// oldest first. The list is empty if there is no such file.
std::vector<std::filesystem::path> rotated_files(const std::filesystem::path& log, const FilePosition& position);

}  // namespace andon::line
