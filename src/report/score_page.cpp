#include "report/score_page.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

constexpr std::size_t kListedLines = 20;
constexpr std::size_t kListedColumns = 11;
constexpr std::size_t kMostStretches = 1024;

report::Signal signal_of(const Verdict& verdict, Kind kind) {
  if (verdict.found && verdict.predicts) return {"poor", "Faults predicted"};
  if (verdict.found)
    return {"poor", kind == Kind::series ? "Fault found" : "Unusual " + std::string(item_of(kind)) + "s found"};
  if (verdict.inconclusive()) return {"fair", "Nothing certain, but look at the highest scores"};
  return report::earned({"good", verdict.predicts ? "Done" : "Nothing found"}, verdict, kind);
}

report::Html peak_chart(std::span<const float> peaks, std::span<const std::string> starts, double threshold) {
  using report::Plot;
  // Scores rise without bound, so the axis is logarithmic.
  const double top = std::log1p(1.2 * std::max<double>(std::ranges::max(peaks), threshold));
  const auto across = [&](std::size_t i) { return static_cast<double>(i) / static_cast<double>(peaks.size() - 1); };
  Plot plot(960, 280);
  for (const double tick : {0.0, 2.0, 5.0, 20.0, 100.0, 1e3, 1e4}) {
    if (std::log1p(tick) <= top) plot.y_tick(std::log1p(tick) / top, report::grouped(static_cast<std::size_t>(tick)));
  }
  for (const std::size_t i : {peaks.size() / 8, peaks.size() / 2, peaks.size() * 7 / 8})
    plot.x_tick(across(i), starts[i]);
  std::vector<Plot::Point> points(peaks.size());
  for (std::size_t i = 0; i < peaks.size(); ++i) points[i] = {across(i), std::log1p(peaks[i]) / top};
  plot.line(std::array<Plot::Point, 2>{{{0, std::log1p(threshold) / top}, {1, std::log1p(threshold) / top}}}, "guess");
  plot.line(points, "curve");
  return report::html("{}{}", plot.svg("The scores in the order of the input", "", "Score"),
                      report::note("A score above the dashed line alarms."));
}

}  // namespace

void ScorePage::add_to_chart(const OutputTable& part, const OutputColumn& scores) {
  for (std::size_t i = 0; i < part.size; ++i) {
    if (items_++ % stretch_ == 0) {
      if (peaks_.size() == kMostStretches) {
        for (std::size_t k = 0; k < kMostStretches / 2; ++k) {
          peaks_[k] = std::max(peaks_[2 * k], peaks_[2 * k + 1]);
          starts_[k] = starts_[2 * k];
        }
        peaks_.resize(kMostStretches / 2);
        starts_.resize(kMostStretches / 2);
        stretch_ *= 2;
      }
      peaks_.push_back(0);
      starts_.push_back(shortened((part.time ? *part.time : part.names()).text(i), 30));
    }
    peaks_.back() = std::fmax(peaks_.back(), static_cast<float>(scores.values[i]));
  }
}

void ScorePage::take(const OutputTable& part) {
  const OutputColumn* scores = part.find("score");
  if (scores != nullptr) add_to_chart(part, *scores);
  const OutputColumn* rank = scores != nullptr ? scores : part.find("peak_score");
  std::vector<const OutputColumn*> columns;
  if (part.row) columns.push_back(&part.names());
  if (part.time) columns.push_back(&*part.time);
  for (const OutputColumn& column : part.columns) columns.push_back(&column);
  columns.resize(std::min(columns.size(), kListedColumns));

  Excerpt& excerpt = excerpts_[part.name];
  excerpt.is_ranked = rank != nullptr;
  excerpt.total += part.size;
  excerpt.headings.resize(columns.size());
  std::ranges::transform(columns, excerpt.headings.begin(), &OutputColumn::name);
  for (std::size_t i = 0; i < part.size; ++i) {
    // An item that could not be judged comes first.
    const double notable = i < part.notable.size() && part.notable[i] ? 1 : 0;
    const double key = rank != nullptr ? std::fmin(rank->values[i], HUGE_VAL) : notable;
    if (excerpt.lines.size() == kListedLines && key <= excerpt.lines.rbegin()->first) continue;
    std::vector<std::string> cells(columns.size());
    std::ranges::transform(columns, cells.begin(), [&](const OutputColumn* column) {
      return shortened(column->type == OutputColumn::Type::number ? report::figure(column->values[i])
                                                                  : column->text(i));
    });
    excerpt.lines.emplace(key, std::move(cells));
    if (excerpt.lines.size() > kListedLines) excerpt.lines.erase(std::prev(excerpt.lines.end()));
  }
}

std::string ScorePage::html(const Model& model, const ScoreResult& result) const {
  using report::Html;
  const Json rate = model.settings()["false_alarm_rate"];
  const Verdict& verdict = result.verdict;
  const Html tiles = verdict.predicts ? Html() : report::alarm_tiles(verdict, model.kind(), rate);
  const std::optional<report::Signal> signal = result.sections ? result.sections->signal : std::nullopt;
  report::TaskSections page{.links = report::link("verdict", "Verdict"),
                            .body = verdict_frame(signal.value_or(signal_of(verdict, model.kind())), result.summary, "",
                                                  result.warnings.size(), tiles)};
  if (result.sections) {
    if (!result.sections->verdict.empty()) page.body = result.sections->verdict;
    page.links += result.sections->links;
    page.body += result.sections->body;
  }
  if (peaks_.size() > 1 && model.kind() != Kind::image && !has_curves(model.kind()))  // these have their own charts
    page.add({{"chart", "Chart"}}, section("chart", "Score", peak_chart(peaks_, starts_, threshold_for(rate))));
  for (const auto& [name, excerpt] : excerpts_) {
    if (excerpt.total == 0 || name == "cases" || name == "expected" || has_curves(model.kind())) continue;
    Html rows;
    for (const auto& [key, cells] : excerpt.lines) {
      Html row;
      for (const std::string& cell : cells) row += report::html("<td>{}</td>", cell);
      rows += report::html("<tr>{}</tr>\n", row);
    }
    const std::string title = report::capitalised(name);
    const std::vector<std::string_view> headings(excerpt.headings.begin(), excerpt.headings.end());
    page.add({{name, title}},
             section(name, excerpt.is_ranked ? title + ", highest first" : title,
                     report::html("{}{}", table(headings, rows),
                                  report::omitted(excerpt.lines.size(), excerpt.total, "line", name + ".csv"))));
  }
  if (!result.warnings.empty())
    page.add({{"quality", "Warnings"}}, section("quality", "Warnings", report::warning_list(result.warnings)));
  return report::page(result.sources.front().name, page.links, page.body);
}

}  // namespace andon
