#include "line/passed_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon::line {
namespace {

/// Reads a file in parts, and knows all that it has read by a digest.
class FileDigest {
 public:
  explicit FileDigest(const std::filesystem::path& file) : in_(file, std::ios::binary) {}

  /// Reads on until it has so many bytes in all, and counts the lines there that are not empty.
  std::size_t read_to(std::uint64_t end) {
    std::size_t lines = 0;
    bool is_in_line = false;
    for (std::string block; in_ && bytes < end; bytes += block.size()) {
      block.resize(std::min<std::uint64_t>(end - bytes, std::size_t{1} << 16U));
      block.resize(static_cast<std::size_t>(in_.read(block.data(), std::ssize(block)).gcount()));
      hash_.add(block);
      for (const char c : block) {
        if (c == '\n' || c == '\r') is_in_line = false;
        if (static_cast<unsigned char>(c) > ' ' && !std::exchange(is_in_line, true)) ++lines;
      }
    }
    return lines;
  }

  bool is_open() const { return in_.is_open(); }
  std::string digest() const { return hash_.hex().substr(0, 16); }

  std::uint64_t bytes = 0;

 private:
  std::ifstream in_;
  Sha256 hash_;
};

}  // namespace

std::string size_and_date(const std::filesystem::path& file) {
  std::error_code ignored;
  return fmt::format("{} {}", std::filesystem::file_size(file, ignored),
                     std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
}

void PassedFiles::add(const std::filesystem::path& file, std::uint64_t bytes) {
  FileDigest content(file);
  content.read_to(bytes);
  known_[file.filename()] = {content.bytes, content.digest()};
}

void PassedFiles::check(std::span<const std::filesystem::path> files, bool waits, const Feed::Take& take) {
  std::map<std::string, Known> before = std::exchange(known_, {});
  for (const std::filesystem::path& file : files) {
    const std::string name = file.filename();
    Known& known = known_[name] = std::move(before[name]);
    const std::string stamp = size_and_date(file);
    if (stamp == known.stamp) continue;
    const bool is_settled = std::exchange(known.seen, stamp) == stamp || !waits;
    FileDigest content(file);
    const std::size_t old_lines = content.read_to(known.bytes);
    const bool is_changed = known.bytes > 0 && content.digest() != known.digest;
    if (is_changed && (!is_settled || !content.is_open())) continue;
    const bool is_unread = is_changed || known.bytes == 0;
    const std::size_t lines = content.read_to(UINT64_MAX) + (is_changed ? old_lines : 0);
    const std::size_t rows = is_unread && lines > 0 ? lines - 1 : lines;
    if (rows > 0) {
      const std::string what = is_changed ? "was changed after the watch had read it"
                               : is_unread
                                   ? "came after a later file"
                                   : fmt::format("has gained {} since a later file began", counted(rows, "line"));
      take({.text = fmt::format("'{}' {}. `andon score` can check it.", shortened(name), what), .gap = rows});
    }
    known = {content.bytes, content.digest(), stamp};
  }
}

void PassedFiles::save(Writer out) const {
  std::vector<std::string> texts;
  std::vector<std::uint64_t> bytes;
  for (const auto& [name, known] : known_) {
    texts.insert(texts.end(), {name, known.digest, known.stamp});
    bytes.push_back(known.bytes);
  }
  out.texts("texts", texts);
  out.array("bytes", bytes);
}

void PassedFiles::load(const Reader& in) {
  const std::vector<std::string> texts = in.texts("texts");
  const auto bytes = in.array<std::uint64_t>("bytes", texts.size() / 3);
  for (std::size_t i = 0; i < bytes.size(); ++i) known_[texts[3 * i]] = {bytes[i], texts[3 * i + 1], texts[3 * i + 2]};
}

}  // namespace andon::line
