#include "data/columns/typing.hpp"

#include <algorithm>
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
  return {};
}

bool is_counter(std::span<const double> values, std::string_view name, bool timed) {
  double previous = Words::kBlank;
  double steps = 0;
  double rises = 0;
  double resets = 0;
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value < 0 || (value < previous && value > previous / 4)) return false;
    steps += std::isnan(previous) ? 0 : 1;
    resets += value < previous ? 1 : 0;
    if (value > previous) {
      ++rises;
      sum += value - previous;
      squares += (value - previous) * (value - previous);
    }
    previous = value;
  }
  const bool named = has_word(name,
                              "total totaliser totalizer counter count cum cumulative accumulated kwh mwh wh "
                              "energy meter odometer hours runtime cycles zähler");
  if (rises < 10 || resets * 20 > rises || rises < (named ? 0.05 : 0.2) * steps) return false;
  // The steps between sorted measurements vary as much as their mean, or many are nothing.
  const bool steady = rises >= 0.9 * steps && squares * rises < 1.4 * sum * sum;
  return timed || named || steady;
}

}  // namespace andon::data
