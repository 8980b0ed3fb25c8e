#include "data/columns/convert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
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

void convert_numbers(RawColumn& column, const ColumnSpec& spec, GapMarkers& markers) {
  const std::vector<std::string>& words = column.words.list();
  std::vector<std::size_t> counts(words.size());
  std::vector<double> meanings(words.size(), kGap);
  std::map<double, std::size_t> sentinels;
  for (double& cell : column.cells) {
    if (const auto word = Words::index_in(cell)) {
      if (counts[*word]++ == 0) meanings[*word] = truth_value(fold(words[*word])).value_or(kGap);
      cell = meanings[*word];
    } else if (may_be_sentinel(cell) && is_sentinel(cell, spec)) {
      ++sentinels[std::exchange(cell, kGap)];
    }
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (counts[i] > 0 && std::isnan(meanings[i])) count_marker(markers, words[i], counts[i]);
  }
  for (const auto& [value, count] : sentinels) count_marker(markers, fmt::format("{}", value), count);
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
  std::unordered_map<std::uint64_t, double> meanings;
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

std::vector<double> convert_cells(RawColumn& column, ColumnSpec& spec, std::size_t most_levels, GapMarkers& markers) {
  if (spec.type == ColumnType::category) {
    convert_levels(column, spec, most_levels, markers);
  } else {
    convert_numbers(column, spec, markers);
  }
  return std::exchange(column.cells, {});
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
