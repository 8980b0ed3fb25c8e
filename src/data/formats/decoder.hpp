#pragma once

#include <iconv.h>

#include <memory>
#include <string>

namespace andon::data {

/// From a named encoding to UTF-8, a block at a time.
class Decoder {
 public:
  /// Null for UTF-8. Throws ErrorCode::bad_usage for an unknown name.
  static std::unique_ptr<Decoder> of(const std::string& encoding);

  explicit Decoder(iconv_t converter) : converter_(converter) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(converter_); }

  /// Decodes in place; an empty block is the end. A fault leaves a byte that is never UTF-8, to be met on its line.
  void decode(std::string& block);
  /// Before the middle of a file is decoded: takes the file's first bytes, for their byte-order mark.
  void prime(std::string opening) {
    decode(opening);
    undecoded_.clear();
  }
  /// The bytes of a character that the last block did not finish.
  std::size_t waiting() const { return undecoded_.size(); }

 private:
  iconv_t converter_;
  std::string undecoded_;
};

}  // namespace andon::data
