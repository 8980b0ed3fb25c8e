#include "data/formats/line_reader.hpp"

#include <fmt/core.h>
#include <utf8proc.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "data/formats/rows.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kDecodedBytes = 1 << 16;

bool looks_binary(std::string_view start) {
  start = start.substr(0, 512);
  const auto controls = std::ranges::count_if(start, [](char c) { return static_cast<unsigned char>(c) < '\t'; });
  return controls > 2 && static_cast<std::size_t>(controls) * 5 > start.size();
}

}  // namespace

bool is_utf8(std::string_view text) {
  constexpr std::uint64_t kHighBits = 0x8080808080808080;
  for (std::size_t at = 0; at < text.size();) {
    std::uint64_t eight = kHighBits;
    if (text.size() - at >= sizeof eight) std::memcpy(&eight, text.data() + at, sizeof eight);
    if ((eight & kHighBits) == 0) {
      at += sizeof eight;
    } else if (static_cast<unsigned char>(text[at]) < 0x80) {
      ++at;
    } else {
      utf8proc_int32_t point = 0;
      const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                                         static_cast<utf8proc_ssize_t>(text.size() - at), &point);
      if (size <= 0) return false;
      at += static_cast<std::size_t>(size);
    }
  }
  return true;
}

class LineReader::Inflater {
 public:
  Inflater() {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::size_t read(const InputFile& file, std::size_t& offset, std::span<char> into) {
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = static_cast<uInt>(file.read(offset, packed_));
        offset += stream_.avail_in;
      }
      if (between_members_ && (stream_.avail_in == 0 || *stream_.next_in == 0)) break;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&stream_);
      } else if (status != Z_OK) {
        file.refuse(status == Z_BUF_ERROR ? "the gzip data is truncated" : "the gzip data is damaged",
                    "Copy or export the file again");
      }
    }
    return into.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
  std::string packed_ = std::string(kDecodedBytes, '\0');
  bool between_members_ = false;
};

LineReader::LineReader(const InputFile& file, const std::string& encoding) : file_(file), encoding_(encoding) {
  if (file.starts_with("\x1F\x8B")) inflater_ = std::make_unique<Inflater>();
  decoder_ = Decoder::of(encoding);
}

LineReader::~LineReader() = default;

double LineReader::fraction_read() const { return static_cast<double>(offset_) / static_cast<double>(file_.size()); }

void LineReader::refuse_encoding(std::size_t line) const {
  file_.refuse(line, fmt::format("this is not {} text, so the file is binary or in another encoding", encoding_),
               "Name its encoding with --encoding NAME, such as utf-16 or windows-1252, or export it as CSV");
}

bool LineReader::append_block() {
  block_.resize(kDecodedBytes);
  const std::size_t size = inflater_ ? inflater_->read(file_, offset_, block_) : file_.read(offset_, block_);
  if (!inflater_) offset_ += size;
  block_.resize(size);
  if (decoder_) decoder_->decode(block_);
  if (!std::exchange(started_, true) && looks_binary(block_)) refuse_encoding(1);
  const bool any = size > 0 || !block_.empty();
  lines_.add(block_);
  unended_ += block_.size();
  return any;
}

std::optional<std::string_view> LineReader::next() {
  std::optional<std::string_view> line = lines_.next();
  for (unended_ = 0; !line; line = lines_.next()) {
    if (unended_ > kMaxLineBytes) file_.refuse(number_ + 1, too_long_line().cause, too_long_line().remedy);
    if (append_block()) continue;
    if (!lines_.end_line()) return std::nullopt;
    unterminated_ = true;
  }
  ++number_;
  if (!is_utf8(*line)) refuse_encoding(number_);
  return line;
}

}  // namespace andon::data
