#include "data/columns/typing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

bool is_row_count(const RawColumn& column) {
  const std::vector<double>& cells = column.cells;
  const bool hinted = named_like_id(column.name) || !column.named;
  if (cells.size() < (hinted ? 3 : 20) || cells[0] != std::floor(cells[0])) return false;
  const double step = cells[1] - cells[0];
  return std::abs(step) == 1 &&
         std::ranges::adjacent_find(cells, [&](double a, double b) { return b - a != step; }) == cells.end();
}

std::size_t distinct_numbers(const RawColumn& column) {
  std::vector<double> numbers;
  std::ranges::copy_if(column.cells, std::back_inserter(numbers), [](double cell) { return !std::isnan(cell); });
  std::ranges::sort(numbers);
  return numbers.size() - std::ranges::unique(numbers).size();
}

/// Numbers among status words, as against a few numeric codes among a category's names.
bool is_numeric(const RawColumn& column, const Census& census) {
  if (census.words == 0) return true;
  const auto like_2a = [](const std::string& word) {
    return is_digit(word.front()) && is_letter(word.back()) && word.size() <= 4;
  };
  if (census.whole && census.words * 20 >= census.numbers && std::ranges::all_of(column.words.list(), like_2a))
    return false;
  if (census.numbers >= census.words) return true;
  const auto is_bound = [](const std::string& word) { return word.starts_with('<') || word.starts_with('>'); };
  if (census.numbers == 0) return false;
  if (std::ranges::all_of(column.words.list(), is_bound)) return true;
  if (census.distinct_words == 1) return true;
  const std::size_t distinct = distinct_numbers(column);
  constexpr std::size_t kFew = 8;
  if (census.distinct_words > kFew) return distinct > census.distinct_words && !column.words.overflowed();
  return !census.whole || distinct > kFew;
}

/// "Status", "alarm_no" or "Fehlercode", but not "state of charge" or "alarm count".
bool named_like_code(std::string_view name) {
  constexpr std::string_view kCodes =
      "code status stat sts state mode step phase recipe program programme product grade alarm fault error err "
      "reason event estado modo etat état stato zustand betriebsart fehler störung rezept";
  std::vector<std::string> words = words_of(name);
  while (!words.empty() && (all_digits(words.back()) || listed(words.back(), "no nr num number id word bits flags")))
    words.pop_back();
  if (words.empty()) return false;
  if (has_word(name, "count counts total")) return false;
  const auto ends_it = [&](std::string_view ending) { return words.back().ends_with(ending); };
  return listed(words.back(), kCodes) || listed(words.front(), "code codigo código codice status") ||
         std::ranges::any_of(std::array{"status", "statusword", "zustand", "modus"}, ends_it) ||
         (ends_it("code") && !ends_it("encode"));
}

/// Whole numbers that are labels, so that a new one is not near an old one. A flag of 0 and 1 is as well a number.
bool holds_codes(const RawColumn& column, const Census& census) {
  constexpr std::size_t kMostCodes = 32;
  constexpr std::size_t kLeastRepeats = 5;  // on average
  constexpr std::size_t kLeastBits = 4;
  if (!census.whole || !column.unit.empty() || !column.cell_units.empty()) return false;
  std::set<double> codes;
  for (const double cell : column.cells) {
    if (!std::isnan(cell) && codes.insert(cell).second && codes.size() > kMostCodes) return false;
  }
  if (codes.empty() || census.numbers < kLeastRepeats * codes.size() || *codes.begin() < -1) return false;
  if (*codes.begin() >= 0 && *codes.rbegin() <= 1) return false;
  if (named_like_code(column.name)) return true;
  // Without such a name, it must be a status word that sets one bit at a time, and skips some.
  codes.erase(0);
  const auto is_bit = [](double code) { return code > 0 && code == std::exp2(std::round(std::log2(code))); };
  return codes.size() >= kLeastBits && std::ranges::all_of(codes, is_bit) &&
         std::log2(*codes.rbegin() / *codes.begin()) > static_cast<double>(codes.size() + 1);
}

Typing type_text(const RawColumn& column, const Census& census) {
  const std::size_t rows = column.cells.size();
  const std::size_t filled = census.words + census.numbers;
  const std::size_t distinct = census.distinct_words + (census.numbers > 0 ? distinct_numbers(column) : 0);
  const bool mostly_distinct = column.words.overflowed() || (distinct * 10 >= filled * 8 && distinct >= 5);
  if (mostly_distinct && filled * 10 >= rows * 8) {
    return {ColumnType::id, "text that differs in nearly every row", !column.texts.empty()};
  }
  const auto is_phrase = [](const std::string& word) { return word.find(' ') != std::string::npos; };
  const bool rare_phrases =
      distinct == filled && filled * 10 <= rows && std::ranges::any_of(column.words.list(), is_phrase);
  if (mostly_distinct || named_like_note(column.name) || (rare_phrases && distinct > 1))
    return {ColumnType::id, "free text"};
  if (distinct > kMaxLevels) return {ColumnType::category, "text with more than " + counted(kMaxLevels, "value")};
  return {ColumnType::category};
}

}  // namespace

std::optional<double> truth_value(std::string_view folded) {
  if (listed(folded, "true wahr vrai verdadero")) return 1;
  return listed(folded, "false falsch faux falso") ? std::optional(0.0) : std::nullopt;
}

Census::Census(const RawColumn& column) : steps_by_one(is_row_count(column)) {
  std::vector<std::size_t> counts(column.words.list().size());
  for (const double cell : column.cells) {
    if (!std::isnan(cell)) {
      ++numbers;
      whole = whole && cell == std::floor(cell);
    } else if (const auto word = Words::index_in(cell)) {
      ++counts[*word];
    }
  }
  std::set<std::string> distinct;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::string folded = fold(column.words.list()[i]);
    if (truth_value(folded)) {
      numbers += counts[i];
    } else if (counts[i] > 0 && !spells_nothing(folded)) {
      words += counts[i];
      distinct.insert(std::move(folded));
    }
  }
  if (distinct.size() == 1 && listed(*distinct.begin(), "na - -- --- ?")) words = 0;
  distinct_words = distinct.size();
}

Typing type_column(const RawColumn& column) {
  const Census census(column);
  if (census.numbers + census.words == 0) return {ColumnType::number, "empty"};
  if (!is_numeric(column, census)) return type_text(column, census);
  if (census.steps_by_one) {
    const bool plain = std::min(column.cells.front(), column.cells.back()) <= 1;
    return {ColumnType::id, "a row index", !plain};
  }
  const std::size_t rows = column.cells.size();
  // Serial numbers can be too long for doubles to tell apart, so the sample's verdict on their text counts.
  const bool long_serials = !column.texts.empty() && column.cells.front() > 1e15;
  if (census.whole && named_like_id(column.name) && rows >= 5 &&
      (long_serials || distinct_numbers(column) * 100 >= rows * 95)) {
    return {ColumnType::id, "a number that differs in nearly every row", true};
  }
  return {holds_codes(column, census) ? ColumnType::category : ColumnType::number};
}

}  // namespace andon::data
