// Standard input, or a file that grows and may be rotated.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "data/formats/decoder.hpp"
#include "data/limits.hpp"
#include "monitor/bookmark.hpp"
#include "monitor/home.hpp"

namespace andon::monitor {
namespace {

constexpr std::size_t kReadBytes = std::size_t{1} << 16U;
constexpr std::size_t kTailBytes = 64;

class LineFeed final : public Feed {
 public:
  LineFeed(std::string path, std::string encoding, bool follows, bool resumed, const Context& ctx)
      : path_(std::move(path)), encoding_(std::move(encoding)), follows_(follows), resumed_(resumed), ctx_(ctx) {
    if (!open()) {
      throw Error(ErrorCode::bad_data, fmt::format("Cannot read {}: {}", path_, std::generic_category().message(errno)),
                  "Check the path");
    }
  }

  bool poll(double seconds, const Take& take) override {
    if (pollfd waiting{file_.get(), POLLIN}; ::poll(&waiting, 1, static_cast<int>(1000 * seconds)) <= 0) return true;
    if (follows_ && regular_ && was_rewritten()) start_again();
    block_.resize(kReadBytes);
    const ssize_t size = ::read(file_.get(), block_.data(), block_.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return true;
    if (size < 0)
      throw Error(ErrorCode::bad_data, fmt::format("Cannot read {}: {}", path_, std::generic_category().message(errno)),
                  "");
    block_.resize(static_cast<std::size_t>(size));
    if (size > 0) {
      take_block(take);
      return true;
    }
    if (!follows_ || !regular_) {
      finish(take);
      return false;
    }
    if (was_replaced()) {
      start_again();
    } else {
      pause(seconds / 4);
    }
    return true;
  }

  void save(Writer& out) const override { bookmark_.save(out); }
  void load(const Reader& in) override { bookmark_.load(in); }

 private:
  bool open() {
    Descriptor opened(path_ == "-" ? ::dup(STDIN_FILENO) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (opened.get() < 0 || ::fstat(opened.get(), &status_) != 0) return false;
    file_ = std::move(opened);
    regular_ = path_ != "-" && S_ISREG(status_.st_mode);
    decoder_ = data::Decoder::of(encoding_);
    return true;
  }

  bool was_replaced() const {
    struct stat named = {};
    return ::stat(path_.c_str(), &named) == 0 && named.st_size > 0 && named.st_ino != status_.st_ino;
  }

  bool was_rewritten() const {
    std::string there(tail_.size(), '\0');
    return ::pread(file_.get(), there.data(), there.size(), offset_ - std::ssize(there)) != std::ssize(there) ||
           there != tail_;
  }

  void start_again() {
    if (!open()) return;
    bookmark_.rewind();
    offset_ = 0;
    line_number_ = 0;
    tail_.clear();
    partial_.clear();
  }

  void take_block(const Take& take) {
    if (offset_ == 0 && (block_.starts_with("\x1F\x8B") || block_.starts_with("PK\x03\x04")))
      throw Error(ErrorCode::bad_data, path_ + " is packed, and a watch reads plain text",
                  "Unpack it, or use `andon score`");
    offset_ += std::ssize(block_);
    tail_ += std::string_view(block_).substr(block_.size() - std::min(block_.size(), kTailBytes));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
    if (decoder_) decoder_->decode(block_);
    arrival_ = now();
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    for (auto begin = block_.cbegin(); begin != block_.cend();) {
      const auto end = std::find_if(begin, block_.cend(), is_end);
      const std::string_view piece(begin, end);
      if (end == block_.cend() || !partial_.empty()) {
        if (partial_.size() <= data::kMaxLineBytes) partial_ += piece;  // beyond that it is refused anyway
        if (end == block_.cend()) break;
        take_line(std::exchange(partial_, {}), take);
      } else {
        take_line(piece, take);
      }
      if (!piece.empty() || (*end == '\n' && !after_return_)) ++line_number_;
      after_return_ = *end == '\r';
      begin = end + 1;
    }
  }

  void take_line(std::string_view line, const Take& take) {
    if (!line.empty()) bookmark_.add({.text = line, .arrival = arrival_, .line = line_number_ + 1}, take);
  }

  void finish(const Take& take) {
    if (resumed_ && regular_ && !partial_.empty()) {
      ctx_.warn("The last line has no line end, and waits for one.");
    } else {
      take_line(partial_, take);
    }
    bookmark_.finish(take);
  }

  std::string path_;
  std::string encoding_;
  bool follows_;
  bool resumed_;
  const Context& ctx_;
  Descriptor file_;
  struct stat status_ = {};
  bool regular_ = false;
  std::unique_ptr<data::Decoder> decoder_;
  off_t offset_ = 0;
  std::string tail_;  // the bytes before the offset
  std::string block_;
  std::string partial_;
  double arrival_ = 0;
  std::size_t line_number_ = 0;  // as an editor counts
  bool after_return_ = false;
  Bookmark bookmark_{ctx_};
};

}  // namespace

std::unique_ptr<Feed> line_feed(const std::string& path, const std::string& encoding, bool follows, bool resumed,
                                const Context& ctx) {
  return std::make_unique<LineFeed>(path, encoding, follows, resumed, ctx);
}

}  // namespace andon::monitor
