// The daily files that a watch has left behind. It cannot go back to them, so it tells of any rows that they gain.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "line/feed.hpp"

namespace andon::line {

/// Gives a text that changes whenever the file is written.
std::string size_and_date(const std::filesystem::path& file);

class PassedFiles {
 public:
  /// The watch has read so much of the file.
  void add(const std::filesystem::path& file, std::uint64_t bytes);
  /// Hands over a gap for each of `files` that holds what the watch has not read, and forgets all other files. If it
  /// `waits`, a file that is being saved again is left until two calls have found it the same.
  void check(std::span<const std::filesystem::path> files, bool waits, const Feed::Take& take);

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  struct Known {
    std::uint64_t bytes = 0;
    std::string digest;  // of those
    std::string stamp;   // the size and date with which the file was last checked
    std::string seen;    // those with which it was last listed
  };

  std::map<std::string, Known> known_;  // by name
};

}  // namespace andon::line
