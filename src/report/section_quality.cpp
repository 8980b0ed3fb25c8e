#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedColumns = 150;
constexpr std::size_t kListedUnused = 30;
constexpr std::size_t kListedMarkers = 4;

/// Counts the markers of every input file.
std::string gap_markers(const RunResult& result, std::size_t column) {
  std::map<std::string, std::size_t> counts;
  for (const Source& source : result.sources) {
    if (column >= source.gap_markers.size()) continue;
    for (const auto& [marker, count] : source.gap_markers[column]) counts[marker] += count;
  }
  std::vector<std::string> parts;
  for (const auto& [marker, count] : counts) {
    if (parts.size() == kListedMarkers) {
      parts.push_back("and " + counted(counts.size() - kListedMarkers, "other"));
      break;
    }
    parts.push_back((marker.empty() ? "blank" : '\'' + shortened(marker, 30) + '\'') + " ×" + grouped(count));
  }
  return parts.empty() ? "" : "read as gaps: " + joined(parts, ", ");
}

std::string band(const ColumnProfile& column) {
  if (column.type == ColumnType::category) return counted(column.distinct, "value");
  if (std::isnan(column.band_low)) return "–";
  return range(column.band_low, column.band_high, column.band_high - column.band_low, column.unit) +
         (column.type == ColumnType::counter ? " per row" : "");
}

Html column_row(const RunResult& result, std::size_t index) {
  const ColumnProfile& column = result.profile.columns[index];
  Html remarks;
  const auto add = [&](const std::string& remark) {
    if (!remark.empty()) remarks += html("<div>{}</div>", capitalised(remark));
  };
  for (const std::string& remark : column.remarks) add(shortened(remark, 200));
  add(gap_markers(result, index));
  return html(
      R"(<tr><td>{}{}</td><td>{}</td><td>{}</td><td class="number">{}</td><td class="number">{}</td><td>{}</td></tr>
)",
      shortened(column.name), column.meaning.empty() ? Html() : html(R"(<div class="also">{}</div>)", column.meaning),
      badge(name_of(column.grade), name_of(column.grade)), name_of(column.type), band(column),
      percent(column.gap_share), remarks);
}

Html columns(const RunResult& result) {
  const std::vector<ColumnProfile>& profiles = result.profile.columns;
  std::vector<std::size_t> order(profiles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return profiles[index].grade; });
  order.resize(std::min(order.size(), kListedColumns));
  Html rows;
  for (const std::size_t index : order) rows += column_row(result, index);

  std::vector<std::string> tally;
  for (const Grade grade : {Grade::good, Grade::fair, Grade::poor}) {
    const auto count = std::ranges::count(profiles, grade, &ColumnProfile::grade);
    if (count > 0) tally.push_back(grouped(count) + ' ' + std::string(name_of(grade)));
  }
  const bool explained =
      std::ranges::any_of(profiles, [](const ColumnProfile& column) { return !column.meaning.empty(); });
  return html(
      "{}{}{}",
      note(html("{}, graded on the {} learnt from: {}.{}", counted(profiles.size(), "column"),
                counted(result.profile.rows, "row"), joined(tally, ", "),
                explained ? " The meanings below the names are model-written." : "")),
      table({"Column", "Grade", "Type", '#' + capitalised(normal_word(result)) + " band", "#Gaps", "Remarks"}, rows),
      omitted(order.size(), profiles.size(), "column", "run.json"));
}

Html unused(std::span<const UnusedColumn> columns) {
  if (columns.empty()) return {};
  const std::size_t listed = std::min(columns.size(), kListedUnused);
  Html rows;
  for (const UnusedColumn& column : columns.first(listed)) {
    rows += html("<tr><td>{}</td><td>{}</td></tr>", shortened(column.name), capitalised(shortened(column.reason, 200)));
  }
  if (listed < columns.size()) {
    rows += html(R"(<tr><td colspan="2">and {} more</td></tr>)", grouped(columns.size() - listed));
  }
  return html("<h3>Columns not used</h3>{}", table({"Column", "Why"}, rows));
}

}  // namespace

Html quality_section(const RunResult& result, const Html& inputs) {
  return section("quality", "Data quality",
                 html("{}{}{}", warning_list(result.warnings), inputs.empty() ? columns(result) : inputs,
                      unused(result.scored.schema.unused)));
}

}  // namespace andon::report
