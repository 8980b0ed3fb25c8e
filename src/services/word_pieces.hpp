// BERT's uncased tokenizer (Devlin et al., 2019). Unlike in Hugging Face's, a "[SEP]" in the text is only text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace andon {

class WordPieces {
 public:
  /// Takes the text of a vocab.txt, which has one piece per line.
  explicit WordPieces(const std::string& vocabulary);

  std::int64_t size() const { return size_; }
  /// Says whether it has [CLS], [SEP] and [UNK], which `tokens` needs.
  bool has_marks() const;
  /// Puts the tokens between [CLS] and [SEP], and cuts them to `most` with those two.
  std::vector<std::int64_t> tokens(std::string_view text, std::size_t most) const;

 private:
  std::vector<std::int64_t> pieces_of(const std::u32string& word) const;

  std::unordered_map<std::string, std::int64_t> ids_;
  std::int64_t size_ = 0;
};

}  // namespace andon
