// Standard input, or a file that grows and may be rotated or saved again.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>

#include "core/hash.hpp"
#include "data/formats/decoder.hpp"
#include "data/formats/line_buffer.hpp"
#include "line/feed.hpp"
#include "line/rotated_files.hpp"
#include "line/state_store.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kReadBytes = std::size_t{1} << 18U;
constexpr std::size_t kTailBytes = 1024;
constexpr double kRenamedSeconds = 600;  // for which a logger may go on writing to a file that was renamed
constexpr double kNewFileSeconds = 5;    // for which a new file with one line may hold only a header

/// One file's bytes on their way to lines.
struct FileLines {
  explicit FileLines(const std::string& encoding) : decoder(data::Decoder::of(encoding)) {}

  void add(std::string& block, const Feed::Take& take) {
    position.offset += block.size();
    position.tail += std::string_view(block).substr(block.size() - std::min(block.size(), kTailBytes));
    position.tail.erase(0, position.tail.size() - std::min(position.tail.size(), kTailBytes));
    if (opening.size() < 4) opening += block.substr(0, 4 - opening.size());
    if (decoder) decoder->decode(block);
    lines.add(block);
    hand_over(take, true);
  }

  void end(const Feed::Take& take) {
    if (lines.end_line()) hand_over(take, false);
  }

  void hand_over(const Feed::Take& take, bool ended) {
    const double arrival = now();
    while (const auto line = lines.next()) {
      ++position.lines;
      take({.text = *line,
            .arrival = arrival,
            .line = position.lines,
            .starts_file = position.lines == 1,
            .ended = ended,
            .lacks_old_end = lacks_old_end});
    }
  }

  Descriptor file;
  FilePosition position;
  std::string opening;  // the first bytes, which may tell the decoder the byte order
  std::unique_ptr<data::Decoder> decoder;
  data::LineBuffer lines;
  bool lacks_old_end = false;
};

class LineFeed final : public Feed {
 public:
  LineFeed(std::string path, std::string encoding, bool follows, bool resumed, const Context& ctx)
      : path_(std::move(path)), encoding_(std::move(encoding)), follows_(follows), resumed_(resumed), ctx_(ctx) {
    struct stat status = {};
    current_.file = Descriptor(path_ == "-" ? ::dup(STDIN_FILENO) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (current_.file.get() < 0 || ::fstat(current_.file.get(), &status) != 0) fail("Check the path");
    regular_ = path_ != "-" && S_ISREG(status.st_mode);
    current_.position.inode = status.st_ino;
  }

  Progress poll(double seconds, const Take& take) override {
    if (!regular_) return poll_pipe(seconds, take);
    if (std::exchange(is_restored_, false)) {
      const bool was_rotated = is_same_path_ && (is_replaced() || !holds_what_was_read(current_.file));
      if (was_rotated) find_rotated();
      if (!rotated_) open_log(take);
      current_.lacks_old_end = was_rotated && !rotated_;
    }
    if (rotated_) return poll_rotated(take);
    if (renamed_ && now() > renamed_until_) std::exchange(renamed_, {})->end(take);
    if (renamed_ && read(*renamed_, take)) return Progress::more;
    if (!holds_what_was_read(current_.file)) {
      find_rotated();
      if (!rotated_) open_log(take);
      return Progress::more;
    }
    if (read(current_, take)) return Progress::more;
    if (!follows_) return finish(take);
    if (is_replaced() && has_new_file_started()) {
      if (rotated_files(path_, current_.position).size() > 1) find_rotated();
      if (!rotated_) open_log(take);
      return Progress::more;
    }
    pause(seconds / 4);
    return Progress::caught_up;
  }

  std::uint64_t bytes_read() const override { return current_.position.offset; }

  void save(Writer& out) const override {
    if (!regular_) return;
    const FilePosition& position = current_.position;
    const std::size_t undecoded = std::min(current_.decoder ? current_.decoder->waiting() : 0, position.tail.size());
    out.text("path", sha256(std::filesystem::absolute(path_).string()));
    out.array("position", std::array<std::uint64_t, 4>{position.inode, position.offset - undecoded, position.lines,
                                                       current_.lines.after_return() ? 1U : 0U});
    out.number("modified", position.modified);
    out.array("tail", std::string_view(position.tail).substr(0, position.tail.size() - undecoded));
    out.array("opening", current_.opening);
    out.array("rest", current_.lines.rest());
  }

  void load(const Reader& in) override {
    if (!regular_) return;
    if (in.has("digests")) return load_format_1(in);
    if (!in.has("position")) return;
    const auto bytes = [&](const char* key) {
      const std::vector<char> saved = in.array<char>(key);
      return std::string(saved.begin(), saved.end());
    };
    const auto numbers = in.array<std::uint64_t>("position", 4);
    current_.position = {numbers[0], numbers[1], numbers[2], in.number("modified"), bytes("tail")};
    Reader::require(current_.position.tail.size() <= current_.position.offset, "tail");
    current_.opening = bytes("opening");
    if (std::string opening = current_.opening; current_.decoder && opening.size() == 4)
      current_.decoder->prime(opening);
    std::string rest = bytes("rest");
    current_.lines.add(rest);
    current_.lines.set_after_return(numbers[3] != 0);
    is_same_path_ = in.text("path") == sha256(std::filesystem::absolute(path_).string());
    is_restored_ = was_resumed_ = true;
  }

 private:
  [[noreturn]] void fail(const std::string& remedy) const {
    throw Error(ErrorCode::bad_data, fmt::format("Cannot read {}: {}", path_, std::generic_category().message(errno)),
                remedy);
  }

  /// Format 1 kept the digests of some lines by their count, without the empty ones.
  void load_format_1(const Reader& in) {
    const std::vector<std::string> digests = in.texts("digests");
    if (digests.empty()) return;
    const std::uint64_t count = in.array<std::uint64_t>("lines", digests.size()).back();
    FileLines probe(encoding_);
    std::uint64_t filled = 0;
    bool matches = false;
    const Take check = [&](const Message& line) {
      if (!line.text.empty() && ++filled == count) matches = sha256(line.text).starts_with(digests.back());
    };
    while (filled < count && read(probe, check, current_.file.get())) {
    }
    lines_to_skip_ = matches ? count : 0;
  }

  /// Reads from a regular file, by the feed's own descriptor unless `other` is given.
  bool read(FileLines& source, const Take& take, int other = -1) {
    const int file = other >= 0 ? other : source.file.get();
    block_.resize(kReadBytes);
    const ssize_t size = ::pread(file, block_.data(), block_.size(), static_cast<off_t>(source.position.offset));
    if (size < 0 && errno != EINTR) fail("");
    if (size <= 0) return false;
    if (struct stat status = {}; ::fstat(file, &status) == 0) source.position.modified = modified_time(status);
    block_.resize(static_cast<std::size_t>(size));
    was_resumed_ = false;
    add_block(source, take);
    return true;
  }

  void add_block(FileLines& source, const Take& take) {
    if (source.position.offset == 0 &&
        (block_.starts_with("\x1F\x8B") || block_.starts_with("PK\x03\x04") || block_.starts_with("PAR1\x15")))
      throw Error(ErrorCode::bad_data, path_ + " is packed, and a watch reads plain text",
                  "Unpack it, or use `andon score`");
    if (lines_to_skip_ == 0) return source.add(block_, take);
    source.add(block_, [&](const Message& line) {
      if (lines_to_skip_ == 0) return take(line);
      lines_to_skip_ -= line.text.empty() ? 0 : 1;
    });
  }

  Progress poll_pipe(double seconds, const Take& take) {
    constexpr ssize_t kTrickleBytes = 4096;
    if (pollfd waiting{current_.file.get(), POLLIN}; ::poll(&waiting, 1, static_cast<int>(1000 * seconds)) <= 0)
      return Progress::caught_up;
    block_.resize(kReadBytes);
    const ssize_t size = ::read(current_.file.get(), block_.data(), block_.size());
    if (size < 0 && errno != EINTR && errno != EAGAIN) fail("");
    if (size == 0) return finish(take);
    if (size < 0) return Progress::more;
    block_.resize(static_cast<std::size_t>(size));
    add_block(current_, take);
    if (size >= kTrickleBytes || flowed_at_ == 0) flowed_at_ = now();
    return now() - flowed_at_ < 1 ? Progress::more : Progress::caught_up;
  }

  Progress finish(const Take& take) {
    if (was_resumed_) ctx_.warn("The file has nothing new since the last watch. --afresh scores it again.");
    if (resumed_ && regular_ && !current_.lines.rest().empty()) {
      ctx_.warn("The last line has no line end, and waits for one.");
    } else {
      current_.end(take);
    }
    return Progress::ended;
  }

  bool is_replaced() const {
    struct stat named = {};
    return ::stat(path_.c_str(), &named) == 0 && named.st_ino != current_.position.inode;
  }

  bool holds_what_was_read(const Descriptor& file) const {
    const FilePosition& position = current_.position;
    std::string there(position.tail.size(), '\0');
    return ::pread(file.get(), there.data(), there.size(), static_cast<off_t>(position.offset - there.size())) ==
               std::ssize(there) &&
           there == position.tail;
  }

  /// Until the new file has a row, the logger may still be writing to the old one.
  bool has_new_file_started() {
    std::string start(std::size_t{1} << 16U, '\0');
    RotatedFile(path_, 0).read(start);
    if (start.empty() || new_file_seen_ == 0) new_file_seen_ = start.empty() ? 0 : now();
    return std::ranges::count(start, '\n') > 1 || (!start.empty() && now() - new_file_seen_ > kNewFileSeconds);
  }

  void find_rotated() {
    const std::vector<std::filesystem::path> files = rotated_files(path_, current_.position);
    if (files.empty()) return;
    rotated_.emplace(files.front(), current_.position.offset);
    rotated_later_.assign(files.begin() + 1, files.end());
    current_.file = Descriptor();
    was_resumed_ = false;
  }

  Progress poll_rotated(const Take& take) {
    block_.resize(kReadBytes);
    rotated_->read(block_);
    if (!block_.empty()) {
      current_.add(block_, take);
    } else if (rotated_later_.empty()) {
      rotated_.reset();
      open_log(take);
    } else {
      current_.end(take);
      current_ = FileLines(encoding_);
      rotated_.emplace(rotated_later_.front(), 0);
      rotated_later_.pop_front();
    }
    return Progress::more;
  }

  /// Goes on in the file that now has the name: from the same place if it is a copy, and else from its start.
  void open_log(const Take& take) {
    Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status = {};
    if (file.get() < 0 || ::fstat(file.get(), &status) != 0) {
      if (!follows_) fail("Check the path");
      return pause(0.05);
    }
    new_file_seen_ = 0;
    if (!holds_what_was_read(file)) {
      current_.end(take);
      FileLines old = std::exchange(current_, FileLines(encoding_));
      struct stat own = {};
      if (::fstat(old.file.get(), &own) == 0 && own.st_ino != status.st_ino) {
        renamed_ = std::move(old);
        renamed_until_ = now() + kRenamedSeconds;
      }
    }
    current_.file = std::move(file);
    current_.position.inode = status.st_ino;
  }

  std::string path_;
  std::string encoding_;
  bool follows_;
  bool resumed_;
  const Context& ctx_;
  bool regular_ = false;
  FileLines current_{encoding_};
  std::optional<RotatedFile> rotated_;  // which current_ is read from, before the log itself
  std::deque<std::filesystem::path> rotated_later_;
  std::optional<FileLines> renamed_;
  double renamed_until_ = 0;
  double new_file_seen_ = 0;
  double flowed_at_ = 0;      // when a pipe last had much to give
  bool is_restored_ = false;  // from the last watch, and not yet found again
  bool is_same_path_ = false;
  bool was_resumed_ = false;  // and nothing has been read since
  std::uint64_t lines_to_skip_ = 0;
  std::string block_;
};

}  // namespace

std::unique_ptr<Feed> line_feed(const std::string& path, const std::string& encoding, bool follows, bool resumed,
                                const Context& ctx) {
  return std::make_unique<LineFeed>(path, encoding, follows, resumed, ctx);
}

}  // namespace andon::line
