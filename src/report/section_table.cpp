#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedRows = 50;
constexpr std::size_t kColumnsPerRow = 3;
constexpr double kNotableColumnShare = 0.1;

/// Both axes are logarithmic, so that one alarm shows beside a million quiet rows, and a threshold of 2 beside 500.
Html distribution(const Scores& scores, double threshold, const std::string& item) {
  constexpr double kBins = 48;
  constexpr float kHighest = 1e30F;
  double top = 2 * threshold;
  for (const float score : scores.score) top = std::max<double>(top, std::min(score, kHighest));
  // The threshold falls on the edge of a bin.
  const double quiet_bins = std::ceil(kBins * std::log1p(threshold) / std::log1p(top));
  const double width = std::max(std::log1p(threshold) / quiet_bins, std::log1p(top) / (4 * kBins));
  const auto bin_of = [&](double score) { return std::log1p(std::clamp(score, 0.0, top)) / width; };

  std::vector<std::size_t> counts(static_cast<std::size_t>(bin_of(top)) + 1);
  for (const float score : scores.score) {
    if (!std::isnan(score)) ++counts[static_cast<std::size_t>(bin_of(score))];
  }
  const auto bins = static_cast<double>(counts.size());
  const auto tallest = static_cast<double>(std::max<std::size_t>(std::ranges::max(counts), 10));
  const auto height = [&](std::size_t count) { return std::log(2.0 * count) / std::log(2.5 * tallest); };

  Plot plot(660, 280);
  for (std::size_t count = 1; count <= static_cast<std::size_t>(tallest); count *= 10) {
    plot.y_tick(height(count), grouped(count));
  }
  plot.x_tick(0, "0");
  double last_tick = 0;
  for (int power = 0; std::pow(10, power) <= top; ++power) {
    for (const double digit : {1, 2, 3, 4, 5}) {
      const double score = digit * std::pow(10, power);
      if (score > top || bin_of(score) / bins < last_tick + 0.07) continue;
      if (top > 10 && (digit == 3 || digit == 4)) continue;
      last_tick = bin_of(score) / bins;
      plot.x_tick(last_tick, figure(score));
    }
  }
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    plot.column(bin / bins, (bin + 1) / bins, height(counts[bin]), bin >= quiet_bins ? "alarm" : "quiet",
                counted(counts[bin], item));
  }
  const double edge = bin_of(threshold) / bins;
  plot.line(std::array<Plot::Point, 2>{{{edge, 0}, {edge, 1}}}, "threshold");
  plot.label({edge, 1}, "alarm threshold, " + figure(threshold));
  return plot.svg("Distribution of the scores", "Score (higher is more unusual)", capitalised(item) + "s (log scale)");
}

Html blame_list(const RunResult& result) {
  if (!result.verdict.found || result.verdict.leading.empty()) return {};
  Html items;
  for (const Share& share : result.verdict.leading) {
    items += html("<li><span>{}</span><b>{}</b>{}</li>", shortened(result.scored.schema.columns[share.column].name),
                  percent(share.share), bar(share.share));
  }
  return html(R"(<div><h3>Share of the blame, over all alarms</h3><ul class="shares">{}</ul></div>)", items);
}

/// Draws the range of similar rows as a band, and the row's own value as a dot.
Html gauge(const Deviation& deviation) {
  const double least = std::min(deviation.actual, deviation.low);
  const double span = std::max(deviation.actual, deviation.high) - least;
  if (!std::isfinite(span + deviation.low + deviation.high) || span <= 0) return {};
  const auto place = [&](double distance) { return figure(100 * (distance / span), 10); };
  const bool inside = deviation.actual >= deviation.low && deviation.actual <= deviation.high;
  return html(R"(<span class="gauge"><i style="left:{}%;width:{}%"></i><b class="{}" style="left:{}%"></b></span>)",
              place(deviation.low - least), place(deviation.high - deviation.low), inside ? "inside" : "outside",
              place(deviation.actual - least));
}

Html row_group(const RunResult& result, const ExplainedRow& row) {
  std::vector<Html> lines;
  for (const Deviation& deviation : row.deviations) {
    if (lines.size() == kColumnsPerRow || (!lines.empty() && deviation.blame.share < kNotableColumnShare)) break;
    const ColumnSpec& column = result.scored.schema.columns[deviation.blame.column];
    const Comparison values = compare(deviation, column);
    lines.push_back(html(R"(<td>{} <span class="also">{}</span></td><td class="number"><b>{}</b></td>
<td class="number">{}</td><td class="number">{}</td><td>{}</td>)",
                         shortened(column.name), percent(deviation.blame.share), values.actual, values.expected,
                         values.range, values.range.empty() ? Html() : gauge(deviation)));
  }
  if (lines.empty()) lines.push_back(html(R"(<td colspan="5"></td>)"));
  const std::string span = std::to_string(lines.size());
  Html group = html(
      R"(<tr><td rowspan="{}"><b>{}</b></td><td rowspan="{}" class="number">{}</td>{}</tr>)", span,
      shortened(result.scored.id(row.position)), span,
      badge(result.scores.alarm[row.position] != 0 ? "poor" : "plain", figure(result.scores.score[row.position], 1)),
      lines.front());
  for (std::size_t line = 1; line < lines.size(); ++line) group += html(R"(<tr class="more">{}</tr>)", lines[line]);
  return html("<tbody>{}</tbody>\n", group);
}

}  // namespace

Html top_rows_section(const RunResult& result) {
  const std::size_t listed = std::min(result.top_rows.size(), kListedRows);
  Html rows;
  for (const ExplainedRow& row : std::span(result.top_rows).first(listed)) rows += row_group(result, row);
  const std::string id = result.scored.schema.id ? "Id" : "Row";
  Html body =
      note(html("{}Expected values and ranges come from the {} rows that are most like this one in its other columns. "
                "A red score is an alarm.",
                result.verdict.found ? "" : "Some rows always score highest; these are no more than chance gives. ",
                normal_word(result)));
  body += table({id, "#Score", "Column and share of the blame", "#Actual", "#Expected", "#Range", ""}, rows);
  body += omitted(listed, result.verdict.alarms, "alarm", "scores.csv");
  return section("rows", "The most unusual rows", body);
}

Html score_section(const RunResult& result) {
  const std::string item(item_of(result.profile.kind));
  Html body = html(R"(<div class="split"><div>{}</div>{}</div>)",
                   distribution(result.scores, threshold_for(result.false_alarm_rate), item), blame_list(result));
  body += note(html("A score of 2 means that one {} {} in 100 scores as high; a score of 3, one in 1,000.",
                    normal_word(result), item));
  return section("score", "How the " + item + "s scored", body);
}

}  // namespace andon::report
