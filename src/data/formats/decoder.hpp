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

 private:
  iconv_t converter_;
  std::string undecoded_;
};

}  // namespace andon::data
