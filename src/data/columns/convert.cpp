#include "data/columns/convert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/number_kinds.hpp"
#include "data/columns/sentinels.hpp"
#include "data/columns/typing.hpp"

namespace andon::data {
namespace {

constexpr double kGap = Words::kBlank;

void count_marker(GapMarkers& markers, const std::string& text, std::size_t count) {
  constexpr std::size_t kMostMarkers = 100;
  const std::string shown = excerpt(text);
  markers[markers.size() < kMostMarkers || markers.contains(shown) ? shown : std::string(Words::kOther)] += count;
}

/// A reading such as >20 lies at its limit or beyond, so it counts as that limit. One such as 20* is only flagged.
double meaning_of(std::string_view word, const RawColumn& column, const ColumnSpec& spec) {
  std::string_view bare = word.substr(0, word.find_last_not_of("*!+ ") + 1);
  for (const std::string_view mark : {">", ">", "<", "<", "=", "\u2265", "\u2264", "\uFF1E", "\uFF1C"})
    bare.remove_prefix(bare.starts_with(mark) ? mark.size() : 0);
  if (bare.size() < word.size()) {
    const auto [digits, unit] = split_unit(trim(bare));
    const auto limit = parse_number(digits, column.decimal);
    const auto conversion = unit_conversion(unit.empty() ? column.unit : unit, spec.unit);
    if (limit && conversion) return (*conversion)(*limit);
  }
  const int side = side_beyond_range(word);
  if (side == 0) return truth_value(fold(word)).value_or(kGap);
  if (std::ranges::count(spec.sentinels, side * HUGE_VAL) > 0) return kGap;
  return side > 0 ? kOverRange : kUnderRange;
}

void convert_numbers(RawColumn& column, const ColumnSpec& spec, GapMarkers& markers) {
  const std::vector<std::string>& words = column.words.list();
  if (words.empty()) return;
  std::vector<std::size_t> counts(words.size());
  std::vector<double> meanings(words.size(), kGap);
  for (double& cell : column.cells) {
    const auto word = Words::index_in(cell);
    if (!word) continue;
    if (counts[*word]++ == 0) meanings[*word] = meaning_of(words[*word], column, spec);
    cell = meanings[*word];
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (counts[i] > 0 && is_same_value(meanings[i], kGap) && words[i] != kNullCell)
      count_marker(markers, words[i], counts[i]);
  }
}

void convert_levels(RawColumn& column, ColumnSpec& spec, std::size_t most_levels, GapMarkers& markers) {
  std::map<std::string, std::size_t> levels;
  for (std::size_t i = 0; i < spec.levels.size(); ++i) levels.emplace(fold(spec.levels[i]), i);
  const auto level_of = [&](std::string text) {
    std::string folded = fold(text);
    if (folded.empty() || spells_nothing(folded)) return kGap;
    if (spec.levels.size() >= most_levels && !levels.contains(folded)) folded = text = Words::kOther;
    const auto [entry, added] = levels.try_emplace(folded, spec.levels.size());
    if (added) spec.levels.push_back(text);
    return static_cast<double>(entry->second);
  };
  std::unordered_map<std::uint64_t, double> meanings{{std::bit_cast<std::uint64_t>(kUnreported), kUnreported}};
  for (double& cell : column.cells) {
    const auto [meaning, added] = meanings.try_emplace(std::bit_cast<std::uint64_t>(cell), kGap);
    if (added) meaning->second = level_of(column.words.text_of(cell));
    if (std::isnan(meaning->second) && Words::index_in(cell)) count_marker(markers, column.words.text_of(cell), 1);
    cell = meaning->second;
  }
}

/// 12 cells read as gaps: 'Bad' (9), '-9999' (3)
std::string describe(const GapMarkers& markers) {
  constexpr std::size_t kShown = 6;
  std::vector<std::pair<std::string, std::size_t>> ranked(markers.begin(), markers.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::size_t total = 0;
  std::string list;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    total += ranked[i].second;
    if (i < kShown) list += fmt::format("{}'{}' ({})", i > 0 ? ", " : "", ranked[i].first, ranked[i].second);
  }
  if (ranked.size() > kShown) list += fmt::format(" and {} more", ranked.size() - kShown);
  return fmt::format("{} read as missing: {}", counted(total, "cell"), list);
}

}  // namespace

Refusal other_unit(const std::string& column, std::string_view unit, std::string_view wanted) {
  return {fmt::format("'{}' has readings in the unit {}, which cannot be converted to {}", column, excerpt(unit),
                      excerpt(wanted)),
          fmt::format("Export it in {}, or fit a model with that column in --ignore", excerpt(wanted))};
}

double UnitConverter::operator()(double cell, std::string_view unit, std::size_t line) {
  if (std::isnan(cell) || unit.empty() || unit == unit_) return cell;
  if (unit_.empty()) unit_ = unit;
  auto found = conversions_.find(unit);
  if (found == conversions_.end()) found = conversions_.emplace(unit, unit_conversion(unit, unit_)).first;
  if (const double value = found->second ? (*found->second)(cell) : NAN; std::isfinite(value)) return value;
  const Refusal refusal = other_unit(name_, unit, unit_);
  file_->reject(line, refusal.cause, refusal.remedy);
  return kGap;
}

void convert_units(const InputFile& file, const RawTable& table, RawColumn& column, std::string& unit) {
  if (unit.empty()) unit = column.unit;
  if (column.cell_units.empty() && (column.unit.empty() || column.unit == unit)) return;
  UnitConverter convert(file, column.name, unit);
  for (std::size_t row = 0; row < column.cells.size(); ++row)
    column.cells[row] = convert(column.cells[row], column.unit_at(row), table.line_of(row));
  column.cell_units.clear();
  unit = convert.unit();
}

void GapFinder::finish(std::span<double> values, const ColumnSpec& spec, bool is_series, GapMarkers& markers) {
  const bool has_sentinels = spec.type != ColumnType::category;
  std::map<double, std::size_t> sentinels;
  for (double& value : values) {
    if (is_same_value(value, kUnreported)) {
      value = spec.holds && is_series ? last : kGap;
      continue;
    }
    zeros = value == 0 ? zeros + 1 : 0;
    const bool is_odd = (value < spec.low || value > spec.high) && (!is_series || zeros <= spec.most_zeros);
    if (has_sentinels && is_odd && is_sentinel(value, is_series ? last : NAN, spec))
      ++sentinels[std::exchange(value, kGap)];
    if (spec.turn > 0) value = unwrapped(value, spec);
    last = value;
  }
  for (const auto& [value, count] : sentinels) count_marker(markers, fmt::format("{}", value), count);
}

void find_reporting(std::span<const double> values, ColumnSpec& spec) {
  std::size_t readings = 0;
  std::size_t repeats = 0;
  std::size_t unreported = 0;
  double last = NAN;
  for (const double value : values) {
    unreported += is_same_value(value, kUnreported) ? 1 : 0;
    if (std::isnan(value)) continue;
    ++readings;
    repeats += value == std::exchange(last, value) ? 1 : 0;
  }
  spec.holds = repeats * 5 >= readings || spec.type == ColumnType::category;
  if (!spec.holds && unreported * 10 >= values.size()) {
    // A tag that is stored on change takes few values, and yet never the same one twice running.
    std::set<double> distinct;
    std::ranges::copy_if(values, std::inserter(distinct, distinct.end()),
                         [](double value) { return !std::isnan(value); });
    spec.holds = distinct.size() * 2 <= readings + 1 && repeats * 20 <= readings;
  }
  spec.sparse = readings * 2 < values.size();
}

Schema schema_for_source(Schema schema, const ReadOptions& options) {
  for (ColumnSpec& spec : schema.columns) spec.holds |= options.is_by_exception;
  return schema;
}

std::vector<double> convert_cells(RawColumn& column, ColumnSpec& spec, std::size_t most_levels, GapMarkers& markers) {
  if (spec.type == ColumnType::category) {
    convert_levels(column, spec, most_levels, markers);
  } else {
    convert_numbers(column, spec, markers);
  }
  return std::exchange(column.cells, {});
}

void require_columns(const InputFile& file, const Schema& model, std::span<const std::optional<std::size_t>> places,
                     bool omits_columns, const std::vector<std::string>& names) {
  const bool has_any = std::ranges::any_of(places, &std::optional<std::size_t>::has_value);
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!places[i] && !(omits_columns && has_any && model.columns[i].sparse)) missing.push_back(model.columns[i].name);
  }
  if (missing.empty()) return;
  file.refuse(fmt::format("{} {} missing; the file has {}", quoted_list(missing), missing.size() == 1 ? "is" : "are",
                          quoted_list(names, 30)),
              "Export every column that the model was fitted on, or fit a new model with --ignore");
}

void warn_of_gaps(const InputFile& file, const Schema& schema, const std::vector<GapMarkers>& markers,
                  const Context& ctx) {
  constexpr std::size_t kSingly = 4;
  std::size_t named = 0;
  std::vector<std::string> others;
  GapMarkers of_others;
  for (std::size_t i = 0; i < markers.size(); ++i) {
    if (markers[i].empty()) continue;
    if (named++ < kSingly) {
      file.warn(ctx, fmt::format("column '{}' has {}", schema.columns[i].name, describe(markers[i])));
      continue;
    }
    others.push_back(schema.columns[i].name);
    for (const auto& [text, count] : markers[i]) of_others[text] += count;
  }
  if (others.empty()) return;
  file.warn(ctx,
            fmt::format("{} {} {}", quoted_list(others), others.size() == 1 ? "has" : "have", describe(of_others)));
}

}  // namespace andon::data
