#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/formats/decoder.hpp"
#include "data/formats/input_file.hpp"
#include "data/formats/line_buffer.hpp"

namespace andon::data {

bool is_utf8(std::string_view text);

/// A file as lines of valid UTF-8: unpacked if gzipped, decoded, and without byte-order mark, line ends or NUL padding.
class LineReader {
 public:
  LineReader(const InputFile& file, const std::string& encoding);
  ~LineReader();

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Of the last line given, from 1.
  std::size_t number() const { return number_; }
  /// Whether the file ended within the last line given.
  bool unterminated() const { return unterminated_; }
  bool gzipped() const { return inflater_ != nullptr; }
  double fraction_read() const;

 private:
  class Inflater;

  bool append_block();
  [[noreturn]] void refuse_encoding(std::size_t line) const;

  const InputFile& file_;
  std::string encoding_;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<Decoder> decoder_;
  std::size_t offset_ = 0;  // in the file
  std::string block_;
  LineBuffer lines_;
  std::size_t unended_ = 0;  // bytes added since the last line
  std::size_t number_ = 0;
  bool started_ = false;
  bool unterminated_ = false;
};

}  // namespace andon::data
