#include "data/formats/decoder.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>

#include "core/error.hpp"
#include "data/cells/words.hpp"

namespace andon::data {

std::unique_ptr<Decoder> Decoder::of(const std::string& encoding) {
  if (listed(ascii_lower(encoding), "utf-8 utf8 utf-8-sig")) return nullptr;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorCode::bad_usage, fmt::format("The encoding '{}' is unknown", encoding),
                "Give --encoding a name that `iconv -l` lists, such as utf-16 or windows-1252");
  }
  return std::make_unique<Decoder>(converter);
}

void Decoder::decode(std::string& block) {
  const bool ended = block.empty();
  undecoded_ += block;
  block.resize(undecoded_.size() * 12 + 1);
  char* from = undecoded_.data();
  char* to = block.data();
  std::size_t left = undecoded_.size();
  std::size_t room = block.size();
  const bool failed = iconv(converter_, &from, &left, &to, &room) == SIZE_MAX && (errno == EILSEQ || ended);
  block.resize(block.size() - room);
  undecoded_.erase(0, failed ? undecoded_.size() : undecoded_.size() - left);
  if (failed) block += "\xFF\n";
}

}  // namespace andon::data
