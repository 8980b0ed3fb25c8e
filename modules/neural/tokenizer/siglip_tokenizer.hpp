// SigLIP's tokenizer: SentencePiece, on text in lower case and without punctuation.
// It is a library by itself, and must never be linked to the module. Debian's SentencePiece exports an old copy of
// Protocol Buffers, which crashes libtorch if the two can see each other's symbols.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace andon::neural {

class SiglipTokenizer {
 public:
  virtual ~SiglipTokenizer() = default;
  virtual int pieces() const = 0;
  /// Gives exactly `count` tokens. At least the last is the end mark, which also pads.
  virtual std::vector<int> tokens(std::string_view text, std::size_t count) const = 0;
};

}  // namespace andon::neural

/// The library's one entry point. It leaves `made` as it is unless the bytes are a SentencePiece model.
extern "C" void andon_siglip_tokenizer(std::string_view bytes,
                                       std::unique_ptr<const andon::neural::SiglipTokenizer>& made);
