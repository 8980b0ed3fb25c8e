#include "data/live/cell_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/raw_table.hpp"
#include "data/columns/sentinels.hpp"
#include "data/columns/typing.hpp"

namespace andon::data {
namespace {

/// 45 of "45 %"
std::string_view without_unit(std::string_view cell) {
  const std::size_t end = cell.find_first_not_of("0123456789.,-");
  return end != 0 && end != cell.npos && looks_like_unit(trim(cell.substr(end))) ? cell.substr(0, end) : cell;
}

/// For 1,234 or 1.234: the mark with which it lies near the healthy range, if only one does.
Decimal mark_by_range(std::string_view cell, const ColumnSpec& spec) {
  constexpr double kNear = 3;
  const double most = std::max(std::abs(spec.low), std::abs(spec.high));
  const double least = spec.low <= 0 && spec.high >= 0 ? 0 : std::min(std::abs(spec.low), std::abs(spec.high));
  const auto fits = [&](Decimal decimal) {
    const double size = std::abs(parse_number(cell, decimal).value_or(NAN));
    return size >= least / kNear && size <= most * kNear;
  };
  if (fits(Decimal::point) == fits(Decimal::comma)) return Decimal::either;
  return fits(Decimal::point) ? Decimal::point : Decimal::comma;
}

}  // namespace

CellReader::CellReader(Schema schema) : schema_(std::move(schema)), decimals_(schema_.columns.size(), Decimal::either) {
  for (const ColumnSpec& spec : schema_.columns) {
    std::map<std::string, std::size_t>& levels = levels_.emplace_back();
    for (std::size_t i = 0; i < spec.levels.size(); ++i) levels.emplace(fold(spec.levels[i]), i);
    most_levels_.push_back(spec.levels.size() + kMaxLevels);
  }
}

double CellReader::read(std::size_t column, std::string_view cell, bool typed) {
  if (cell.empty()) return NAN;
  if (schema_.columns[column].type == ColumnType::category) return read_level(column, cell);
  return read(column, read_number(column, cell, typed));
}

double CellReader::read(std::size_t column, double number) {
  const ColumnSpec& spec = schema_.columns[column];
  if (!std::isfinite(number)) return NAN;
  if (spec.type == ColumnType::category) return read_level(column, fmt::format("{}", number));
  return may_be_sentinel(number) && is_sentinel(number, spec) ? NAN : number;
}

double CellReader::read_number(std::size_t column, std::string_view cell, bool typed) {
  Decimal& decimal = decimals_[column];
  if (typed || decimal != Decimal::either) {
    if (const double plain = plain_number(cell, typed ? Decimal::point : decimal); !std::isnan(plain)) return plain;
  }
  if (!parse_number(cell, decimal)) cell = without_unit(cell);
  const std::optional<double> number = parse_number(cell, decimal);
  if (!number) return truth_value(fold(cell)).value_or(NAN);
  const MarkEvidence evidence = mark_evidence(cell);
  if (evidence == MarkEvidence::point) decimal = Decimal::point;
  if (evidence == MarkEvidence::comma) decimal = Decimal::comma;
  const bool unclear = evidence == MarkEvidence::unclear_point || evidence == MarkEvidence::unclear_comma;
  if (!unclear || decimal != Decimal::either) return *number;
  decimal = mark_by_range(cell, schema_.columns[column]);
  return parse_number(cell, decimal).value_or(NAN);
}

double CellReader::read_level(std::size_t column, std::string_view cell) {
  const std::optional<double> number = parse_number(cell, Decimal::either);
  std::string text = number ? fmt::format("{}", *number) : std::string(cell);
  std::string folded = fold(text);
  if (folded.empty() || spells_nothing(folded)) return NAN;
  std::vector<std::string>& known = schema_.columns[column].levels;
  if (known.size() >= most_levels_[column] && !levels_[column].contains(folded)) folded = text = Words::kOther;
  const auto [entry, added] = levels_[column].try_emplace(folded, known.size());
  if (added) known.push_back(text);
  return static_cast<double>(entry->second);
}

}  // namespace andon::data
