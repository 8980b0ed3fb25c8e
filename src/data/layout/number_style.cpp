#include "data/layout/number_style.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostCodes = 10;

/// Units count where most cells start with a number. Unknown ones count only if all of them measure the same thing.
void find_units(const Records& records, std::size_t column, const ColumnSpec* expected, NumberStyle& style) {
  std::size_t filled = 0;
  std::size_t bare = 0;
  std::size_t suffixed = 0;
  bool any_known = false;
  bool all_alike = true;
  std::set<std::string_view> codes;  // such as 2A, which are readings only if they are many
  std::string_view first = expected != nullptr ? std::string_view(expected->unit) : "";
  for (const StoredRow& row : records.sample()) {
    const auto [number, unit] = split_unit(row.cell(column), true);
    filled += number.empty() ? 0 : 1;
    if (!parse_number(number, Decimal::either)) continue;
    if (unit.size() == 1 && number.size() + 1 == row.cell(column).size() && split_unit(row.cell(column)).unit.empty())
      codes.insert(number);
    ++(unit.empty() ? bare : suffixed);
    if (unit.empty()) continue;
    if (first.empty()) first = unit;
    any_known = any_known || !split_unit(row.cell(column)).unit.empty();
    all_alike = all_alike && unit_conversion(unit, first);
  }
  if (expected != nullptr && expected->type == ColumnType::category) return;
  if (expected == nullptr && !codes.empty() && codes.size() <= kMostCodes && !any_known) return;
  style.has_other_unit =
      all_alike && suffixed > 0 && (expected != nullptr ? !expected->unit.empty() : suffixed * 10 >= filled * 9);
  style.has_units = expected != nullptr || style.has_other_unit || (any_known && (bare + suffixed) * 2 >= filled);
  style.has_multipliers =
      records.headings()[column].unit.empty() &&
      (expected != nullptr ? expected->unit.empty() : bare > 0 && !named_like_value(records.headings()[column].name));
  style.has_durations = expected != nullptr;
}

class Votes {
 public:
  Votes() = default;
  Votes(const Records& records, std::size_t column) {
    constexpr std::size_t kPlenty = 20;
    for (const StoredRow& row : records.sample()) {
      const std::string_view cell = split_unit(row.cell(column), true).number;
      const auto number = parse_number(cell, Decimal::either);
      if (!number) continue;
      const MarkEvidence evidence = mark_evidence(cell);
      hundreds_ += evidence == MarkEvidence::none && std::abs(*number) >= 100 && std::abs(*number) < 1000 ? 1 : 0;
      ++counts_.at(static_cast<std::size_t>(evidence));
      if (evidence == MarkEvidence::unclear_comma || evidence == MarkEvidence::unclear_point) unclear_.push_back(cell);
      if (of(MarkEvidence::point) + of(MarkEvidence::comma) >= kPlenty) break;
    }
  }

  std::size_t of(MarkEvidence evidence) const { return counts_.at(static_cast<std::size_t>(evidence)); }
  /// Thousands separators come and go with the size of a number: 987 stands beside 1,234.
  std::optional<Decimal> choice_by_size() const {
    if (hundreds_ == 0 || (of(MarkEvidence::unclear_comma) > 0) == (of(MarkEvidence::unclear_point) > 0))
      return std::nullopt;
    const auto is_few_thousand = [](std::string_view cell) {
      return std::abs(*parse_number(cell, Decimal::either)) < 10;
    };
    if (std::ranges::none_of(unclear_, is_few_thousand)) return std::nullopt;
    return of(MarkEvidence::unclear_comma) > 0 ? Decimal::point : Decimal::comma;
  }

  void add(const Votes& other) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  }

  std::optional<Decimal> clear_choice() const {
    if (of(MarkEvidence::point) + of(MarkEvidence::comma) == 0) return std::nullopt;
    return of(MarkEvidence::comma) > of(MarkEvidence::point) ? Decimal::comma : Decimal::point;
  }

  /// The mark that puts the unclear cells near the training range.
  std::optional<Decimal> choice_by_range(const ColumnSpec& spec) const {
    constexpr double kNear = 5;
    const double most = std::max(std::abs(spec.low), std::abs(spec.high));
    const double least = spec.low <= 0 && spec.high >= 0 ? 0 : std::min(std::abs(spec.low), std::abs(spec.high));
    const auto fitting = [&](Decimal decimal) {
      return std::ranges::count_if(unclear_, [&](std::string_view cell) {
        const double size = std::abs(parse_number(cell, decimal).value_or(0));
        return size >= least / kNear && size <= most * kNear;
      });
    };
    const auto point = fitting(Decimal::point);
    const auto comma = fitting(Decimal::comma);
    if (point == comma) return std::nullopt;
    return comma > point ? Decimal::comma : Decimal::point;
  }

 private:
  std::array<std::size_t, 5> counts_{};
  std::size_t hundreds_ = 0;
  std::vector<std::string_view> unclear_;
};

NumberStyle fallback(const Votes& own, const Votes& all, char separator) {
  const bool own_commas = own.of(MarkEvidence::unclear_comma) > 0;
  const bool own_points = own.of(MarkEvidence::unclear_point) > 0;
  // Thousands separators come and go with the size of a number; three decimals are there in all but a bare 0.
  const bool always_commas =
      own_commas && !own_points && own.of(MarkEvidence::none) * 20 < own.of(MarkEvidence::unclear_comma);
  const auto others = all.clear_choice();
  if (others == Decimal::point && always_commas && separator == ';') return {.ambiguous = true};
  if (others) return {.decimal = *others};
  if (const auto by_size = own.choice_by_size(); by_size && (by_size == Decimal::point || separator == ';'))
    return {.decimal = *by_size};
  if (separator == ';') return {.decimal = own_commas && !own_points ? Decimal::comma : Decimal::either};
  return {.ambiguous = all.of(MarkEvidence::unclear_point) == 0};
}

}  // namespace

std::vector<NumberStyle> find_number_styles(const Records& records, const std::vector<bool>& free,
                                            const std::vector<const ColumnSpec*>& expected, std::string_view given) {
  if (!given.empty() && !listed(given, "point comma"))
    throw Error(ErrorCode::bad_usage, fmt::format("--decimal cannot be '{}'", shortened(given)), "Give point or comma");
  std::vector<Votes> votes(free.size());
  Votes all;
  for (std::size_t i = 0; i < free.size(); ++i) {
    if (free[i]) all.add(votes[i] = Votes(records, i));
  }
  std::vector<NumberStyle> styles(free.size());
  for (std::size_t i = 0; i < free.size(); ++i) {
    if (!free[i]) continue;
    auto choice = votes[i].clear_choice();
    if (!choice && !given.empty()) choice = given == "comma" ? Decimal::comma : Decimal::point;
    if (!choice && records.format().typed_numbers) choice = Decimal::point;
    if (!choice && expected[i] != nullptr) choice = votes[i].choice_by_range(*expected[i]);
    styles[i] = choice ? NumberStyle{.decimal = *choice} : fallback(votes[i], all, records.format().separator);
    find_units(records, i, expected[i], styles[i]);
  }
  return styles;
}

Decimal time_decimal(const Records& records, std::size_t column) {
  const Votes votes(records, column);
  return votes.clear_choice().value_or(records.format().separator == ',' ? Decimal::point : Decimal::either);
}

}  // namespace andon::data
