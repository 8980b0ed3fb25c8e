#include "siglip_tokenizer.hpp"

#include <sentencepiece_processor.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace andon::neural {
namespace {

/// Leaves out bytes that are not UTF-8. SentencePiece itself joins runs of spaces.
std::string canonical_text(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
    const bool is_ascii = letter < 0x80;
    if (length < 1 || (is_ascii && std::ispunct(letter) != 0)) continue;
    if (is_ascii && std::isspace(letter) != 0) letter = ' ';
    std::array<utf8proc_uint8_t, 4> bytes{};
    kept.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(utf8proc_tolower(letter), bytes.data()));
  }
  return kept;
}

class SentencePieces final : public SiglipTokenizer {
 public:
  bool load(std::string_view bytes) { return model_.LoadFromSerializedProto(bytes).ok() && model_.eos_id() >= 0; }
  int pieces() const override { return model_.GetPieceSize(); }

  std::vector<int> tokens(std::string_view text, std::size_t count) const override {
    std::vector<int> ids = model_.EncodeAsIds(canonical_text(text));
    ids.resize(std::min(ids.size(), count - 1));
    ids.resize(count, model_.eos_id());
    return ids;
  }

 private:
  sentencepiece::SentencePieceProcessor model_;
};

}  // namespace
}  // namespace andon::neural

void andon_siglip_tokenizer(std::string_view bytes, std::unique_ptr<const andon::neural::SiglipTokenizer>& made) {
  auto tokenizer = std::make_unique<andon::neural::SentencePieces>();
  if (tokenizer->load(bytes)) made = std::move(tokenizer);
}
