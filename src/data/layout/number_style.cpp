#include "data/layout/number_style.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

std::string_view without(std::string_view cell, std::string_view suffix) {
  return !suffix.empty() && cell.ends_with(suffix) ? trim(cell.substr(0, cell.size() - suffix.size())) : cell;
}

std::string common_unit(const Records& records, std::size_t column) {
  std::string_view unit;
  std::size_t filled = 0;
  std::size_t agreeing = 0;
  for (const StoredRow& row : records.sample()) {
    const std::string_view cell = row.cell(column);
    if (cell.empty() || (!is_digit(cell.front()) && cell.front() != '-')) continue;
    if (filled++ == 0) {
      const std::size_t end = std::min(cell.find_first_not_of("0123456789.,-"), cell.size());
      unit = trim(cell.substr(end));
      const bool may_be_code = unit.size() == 1 && is_letter(unit.front()) && cell[end] != ' ';  // line 2A
      if (may_be_code || unit == "-" || !looks_like_unit(unit) || unit.front() == '/') return "";
    }
    agreeing += cell.ends_with(unit) ? 1 : 0;
  }
  return agreeing * 10 >= filled * 9 ? std::string(unit) : "";
}

class Votes {
 public:
  Votes() = default;
  Votes(const Records& records, std::size_t column, std::string_view suffix) {
    constexpr std::size_t kPlenty = 20;
    for (const StoredRow& row : records.sample()) {
      const std::string_view cell = without(row.cell(column), suffix);
      if (!parse_number(cell, Decimal::either)) continue;
      const MarkEvidence evidence = mark_evidence(cell);
      ++counts_.at(static_cast<std::size_t>(evidence));
      if (evidence == MarkEvidence::unclear_comma || evidence == MarkEvidence::unclear_point) unclear_.push_back(cell);
      if (of(MarkEvidence::point) + of(MarkEvidence::comma) >= kPlenty) break;
    }
  }

  std::size_t of(MarkEvidence evidence) const { return counts_.at(static_cast<std::size_t>(evidence)); }
  void add(const Votes& other) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  }

  std::optional<Decimal> clear_choice() const {
    if (of(MarkEvidence::point) + of(MarkEvidence::comma) == 0) return std::nullopt;
    return of(MarkEvidence::comma) > of(MarkEvidence::point) ? Decimal::comma : Decimal::point;
  }

  /// The mark that puts the unclear cells nearer to the training range, by orders of magnitude.
  std::optional<Decimal> choice_by_range(const ColumnSpec& spec) const {
    const double most = std::max(std::abs(spec.low), std::abs(spec.high));
    const double least = spec.low <= 0 && spec.high >= 0 ? 0 : std::min(std::abs(spec.low), std::abs(spec.high));
    const auto fitting = [&](Decimal decimal) {
      return std::ranges::count_if(unclear_, [&](std::string_view cell) {
        const double size = std::abs(parse_number(cell, decimal).value_or(0));
        return size >= least / 30 && size <= most * 30;
      });
    };
    const auto point = fitting(Decimal::point);
    const auto comma = fitting(Decimal::comma);
    if (point == comma) return std::nullopt;
    return comma > point ? Decimal::comma : Decimal::point;
  }

 private:
  std::array<std::size_t, 5> counts_{};
  std::vector<std::string_view> unclear_;
};

NumberStyle fallback(const Votes& own, const Votes& all, char separator) {
  const bool own_commas = own.of(MarkEvidence::unclear_comma) > 0;
  const bool own_points = own.of(MarkEvidence::unclear_point) > 0;
  // Thousands separators come and go with the size of a number; three decimals are there in all but a bare 0.
  const bool always_commas =
      own_commas && !own_points && own.of(MarkEvidence::none) * 20 < own.of(MarkEvidence::unclear_comma);
  if (const auto others = all.clear_choice()) {
    if (others == Decimal::point && always_commas && separator == ';')
      return {.decimal = Decimal::comma, .guessed = true};
    return {.decimal = *others, .guessed = others == Decimal::comma ? own_points : own_commas};
  }
  if (separator == ';') return {.decimal = own_commas && !own_points ? Decimal::comma : Decimal::either};
  const bool no_points = all.of(MarkEvidence::unclear_point) == 0;
  return {.decimal = always_commas && no_points && separator != ',' ? Decimal::comma : Decimal::point, .guessed = true};
}

}  // namespace

std::vector<NumberStyle> find_number_styles(const Records& records, const std::vector<bool>& free,
                                            const std::vector<const ColumnSpec*>& expected) {
  std::vector<std::string> suffixes(free.size());
  std::vector<Votes> votes(free.size());
  Votes all;
  for (std::size_t i = 0; i < free.size(); ++i) {
    if (!free[i]) continue;
    if (expected[i] == nullptr || expected[i]->type != ColumnType::category) suffixes[i] = common_unit(records, i);
    votes[i] = Votes(records, i, suffixes[i]);
    all.add(votes[i]);
  }
  std::vector<NumberStyle> styles(free.size());
  for (std::size_t i = 0; i < free.size(); ++i) {
    auto choice = votes[i].clear_choice();
    if (!choice && records.format().typed_numbers) choice = Decimal::point;
    if (!choice && expected[i] != nullptr) choice = votes[i].choice_by_range(*expected[i]);
    styles[i] = choice ? NumberStyle{.decimal = *choice} : fallback(votes[i], all, records.format().separator);
    styles[i].suffix = suffixes[i];
  }
  return styles;
}

Decimal time_decimal(const Records& records, std::size_t column) {
  const Votes votes(records, column, "");
  return votes.clear_choice().value_or(records.format().separator == ',' ? Decimal::point : Decimal::either);
}

}  // namespace andon::data
