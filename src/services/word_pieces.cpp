#include "services/word_pieces.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

namespace andon {
namespace {

constexpr std::size_t kLongestWord = 100;
constexpr std::array<std::pair<int, int>, 7> kIdeographs{{{0x3400, 0x4DBF},
                                                          {0x4E00, 0x9FFF},
                                                          {0xF900, 0xFAFF},
                                                          {0x20000, 0x2A6DF},
                                                          {0x2A700, 0x2B81F},
                                                          {0x2B920, 0x2CEAF},
                                                          {0x2F800, 0x2FA1F}}};

bool within(int letter, utf8proc_category_t first, utf8proc_category_t last) {
  return utf8proc_category(letter) >= first && utf8proc_category(letter) <= last;
}

bool separates(int letter) {
  return letter == '\t' || letter == '\n' || letter == '\r' ||
         within(letter, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_dropped(int letter) {
  return letter == 0xFFFD || utf8proc_category(letter) == UTF8PROC_CATEGORY_MN ||
         within(letter, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
}

bool stands_alone(int letter) {
  if (letter < 0x80) return std::ispunct(letter) != 0;
  return within(letter, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) ||
         std::ranges::any_of(kIdeographs, [&](auto range) { return letter >= range.first && letter <= range.second; });
}

/// Gives the words in lower case and without accents. Some are empty.
std::vector<std::u32string> words_of(std::string_view text) {
  std::vector<std::u32string> words(1);
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
    if (length < 1) continue;
    std::array<utf8proc_int32_t, 8> parts{};
    const auto count = utf8proc_decompose_char(letter, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    std::for_each_n(parts.begin(), count, [&](int part) {
      if (stands_alone(part)) words.emplace_back(1, part);
      if (stands_alone(part) || separates(part)) {
        words.emplace_back();
      } else if (!is_dropped(part)) {
        words.back() += static_cast<char32_t>(utf8proc_tolower(part));
      }
    });
  }
  return words;
}

}  // namespace

WordPieces::WordPieces(const std::string& vocabulary) {
  std::istringstream lines(vocabulary);
  for (std::string line; std::getline(lines, line); ++size_) ids_[line.substr(0, line.find('\r'))] = size_;
}

bool WordPieces::has_marks() const {
  return ids_.contains("[CLS]") && ids_.contains("[SEP]") && ids_.contains("[UNK]");
}

std::vector<std::int64_t> WordPieces::pieces_of(const std::u32string& word) const {
  if (word.size() > kLongestWord) return {ids_.at("[UNK]")};
  std::vector<std::int64_t> pieces;
  for (std::size_t begin = 0; begin < word.size();) {
    std::string piece = begin == 0 ? "" : "##";
    const std::size_t first = begin;
    pieces.push_back(0);
    for (std::size_t last = first; last < word.size(); ++last) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(word[last]), bytes.data());
      piece.append(bytes.begin(), bytes.begin() + length);
      if (const auto known = ids_.find(piece); known != ids_.end()) {
        pieces.back() = known->second;
        begin = last + 1;
      }
    }
    if (begin == first) return {ids_.at("[UNK]")};
  }
  return pieces;
}

std::vector<std::int64_t> WordPieces::tokens(std::string_view text, std::size_t most) const {
  std::vector<std::int64_t> ids{ids_.at("[CLS]")};
  for (const std::u32string& word : words_of(text)) {
    if (ids.size() >= most) break;
    std::ranges::copy(pieces_of(word), std::back_inserter(ids));
  }
  ids.resize(std::min(ids.size(), most - 1));
  ids.push_back(ids_.at("[SEP]"));
  return ids;
}

}  // namespace andon
