#include "agents/words.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostWords = 200;
constexpr std::string_view kEmptyWords[] = {
    "all",    "an",   "and",   "any",  "are",       "at",      "by",      "data",  "detect", "fault",
    "faults", "find", "for",   "from", "in",        "is",      "it",      "its",   "my",     "of",
    "on",     "or",   "our",   "that", "the",       "their",   "this",    "these", "sensor", "to",
    "what",   "when", "which", "with", "anomalies", "anomaly", "sensors", "watch", "plant",  "plants"};

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_lower(c) || is_upper(c) || static_cast<unsigned char>(c) >= 0x80; }

}  // namespace

std::vector<std::string> telling_words(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t begin = 0, end = 1; begin < text.size() && words.size() < kMostWords; begin = end++) {
    if (!is_letter(text[begin])) continue;
    while (end < text.size() && is_letter(text[end]) && !(is_lower(text[end - 1]) && is_upper(text[end]))) ++end;
    std::string word = fold(text.substr(begin, end - begin));
    if (word.size() > 1 && std::ranges::count(kEmptyWords, word) == 0 && std::ranges::count(words, word) == 0) {
      words.push_back(std::move(word));
    }
  }
  return words;
}

}  // namespace andon
