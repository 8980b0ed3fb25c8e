#include "report/item_sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedCases = 20;
constexpr double kHealthySpreads = 3;

/// Gives the case that matters most, or without any the worst item as one.
ItemCase leading_case(const ItemFindings& findings) {
  const auto weight = [](const ItemCase& own) {
    return std::tuple(!own.is_closed, own.worst.is_diagnosed, own.worst.score);
  };
  if (findings.cases().empty()) return {.worst = findings.worst().front(), .alarms = 1};
  return *std::ranges::max_element(findings.cases(), {}, weight);
}

std::string summary_of(const ItemFindings& findings, const Verdict& verdict) {
  const Kind kind = findings.kind();
  std::vector<std::string> sentences{verdict.found || verdict.inconclusive() ? leading_case(findings).sentence(kind)
                                                                             : lack_of_findings(verdict)};
  if (verdict.rows > verdict.unjudged) sentences.push_back(alarm_count(verdict, kind) + '.');
  if (const std::size_t count = verdict.unjudged - verdict.unread; count > 0) {
    const JudgedItem& first = findings.unjudged().front();
    sentences.push_back(fmt::format("Andon could not judge {}{} {}: {}.", counted(count, item_of(kind)),
                                    count == 1 ? "," : ", first", shortened(first.id), first.detail));
  }
  sentences.push_back(unchecked(verdict, {}, kind));
  return joined(sentences, " ");
}

Signal signal_of(const ItemFindings& findings, const Verdict& verdict) {
  if (verdict.inconclusive()) return {"fair", "Nothing certain, but look at the highest scores"};
  if (!verdict.found) return earned({"good", "Nothing found"}, verdict, findings.kind());
  const JudgedItem lead = leading_case(findings).worst;
  if (lead.is_diagnosed && findings.kind() == Kind::waveform) return {"poor", "Fault found: " + lead.cause};
  return {"poor", fmt::format("Unusual {}s found", item_of(findings.kind()))};
}

Html cases_section(const ItemFindings& findings) {
  const std::vector<ItemCase>& cases = findings.cases();
  const std::size_t listed = std::min(cases.size(), kListedCases);
  Html rows;
  for (const ItemCase& own : std::span(cases).last(listed)) {
    rows += html("<tr><td class=\"tight\">{}</td><td>{}</td><td>{}</td></tr>\n",
                 own.is_closed ? badge("plain", "over") : badge("poor", "open"), shortened(own.opened.id),
                 own.sentence(findings.kind()));
  }
  return section("cases", "Cases",
                 html("{}{}", table({"State", "Raised at", "What was found"}, rows),
                      omitted(listed, cases.size(), "case", "cases.csv")));
}

Html items_section(const ItemFindings& findings, const Verdict& verdict) {
  Html rows;
  std::size_t listed = 0;
  for (const std::vector<JudgedItem>* items : {&findings.worst(), &findings.unjudged()}) {
    for (const JudgedItem& item : *items) {
      if (!findings.alarms(item)) continue;
      ++listed;
      rows +=
          html("<tr><td>{}</td><td class=\"number\">{}</td><td>{}</td></tr>\n", shortened(item.id),
               item.is_judged() ? Html(figure(item.score, 1)) : badge("fair", "not judged"), capitalised(item.detail));
    }
  }
  const std::string item(item_of(findings.kind()));
  const std::string title = capitalised(item);
  return section("alarms", title + "s that alarmed",
                 html("{}{}", table({title, "#Score", "Why"}, rows),
                      omitted(listed, verdict.alarms + verdict.unjudged - verdict.unread, item, "scores.csv")));
}

double across(const std::vector<TrendPoint>& trend, std::size_t i) {
  return static_cast<double>(i) / static_cast<double>(trend.size() - 1);
}

Plot trend_plot(const std::vector<TrendPoint>& trend) {
  Plot plot(960, 230);
  for (const std::size_t eighths : {1U, 3U, 5U, 7U}) {
    const std::size_t i = trend.size() * eighths / 8;
    if (i > 0 && i + 1 < trend.size()) plot.x_tick(across(trend, i), shortened(trend[i].first_id, 30));
  }
  return plot;
}

Html score_chart(const ItemFindings& findings) {
  const std::vector<TrendPoint>& trend = findings.trend();
  const double threshold = threshold_for(findings.false_alarm_rate());
  const double peak = std::ranges::max_element(trend, {}, &TrendPoint::peak)->peak;
  const auto height = [top = std::log1p(1.2 * std::max(peak, threshold))](double score) {
    return std::log1p(score) / top;
  };
  Plot plot = trend_plot(trend);
  for (const double tick : {0.0, 2.0, 5.0, 20.0, 100.0, 1e3, 1e4}) {
    if (height(tick) <= 1) plot.y_tick(height(tick), grouped(static_cast<std::size_t>(tick)));
  }
  std::vector<Plot::Point> points(trend.size());
  for (std::size_t i = 0; i < trend.size(); ++i) points[i] = {across(trend, i), height(trend[i].peak)};
  plot.line(std::array<Plot::Point, 2>{{{0, height(threshold)}, {1, height(threshold)}}}, "threshold");
  plot.line(points, "expected");
  return html("{}{}", note("A score above the dashed line alarms."), plot.svg("The scores in order", "", "Score"));
}

/// Goes by the median of the last quarter, so that single bad items are no drift.
std::optional<std::size_t> most_drifted(const std::vector<TrendPoint>& trend, const CurveDetector& detector) {
  std::vector<const TrendPoint*> latest;
  for (const TrendPoint& point : std::span(trend).last(std::max<std::size_t>(trend.size() / 4, 1))) {
    if (point.measured > 0) latest.push_back(&point);
  }
  std::optional<std::size_t> place;
  double farthest = -1;
  for (std::size_t j = 0; !latest.empty() && j < latest.front()->feature_sums.size(); ++j) {
    const auto mean = [j](const TrendPoint* point) {
      return point->feature_sums[j] / static_cast<float>(point->measured);
    };
    std::ranges::nth_element(latest, latest.begin() + std::ssize(latest) / 2, {}, mean);
    const double drift = std::abs(detector.feature_at(j, mean(latest[latest.size() / 2])).deviations());
    if (drift > farthest) place = j;
    farthest = std::max(farthest, drift);
  }
  return place;
}

Html drift_chart(const std::vector<TrendPoint>& trend, std::size_t place, const FeatureValue& feature,
                 const FeatureAxis& axis) {
  const auto margin = static_cast<float>(kHealthySpreads * feature.spread);
  const double low = axis.shown(feature.usual - margin);
  const double high = axis.shown(feature.usual + margin);
  std::vector<Plot::Point> points;
  for (std::size_t i = 0; i < trend.size(); ++i) {
    if (trend[i].measured > 0)
      points.push_back(
          {across(trend, i), axis.shown(trend[i].feature_sums[place] / static_cast<float>(trend[i].measured))});
  }
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Plot::Point::y);
  Plot plot = trend_plot(trend);
  const auto height = y_axis(plot, std::min(low, lowest.y), std::max(high, highest.y));
  for (Plot::Point& point : points) point.y = height(point.y);
  const auto level = [&](double value) { return std::array<Plot::Point, 2>{{{0, height(value)}, {1, height(value)}}}; };
  plot.band(level(low), level(high), "interval");
  plot.line(points, "measured");
  return html("<h3>{}</h3>{}{}", axis.title,
              note("Of all that Andon measures, this has drifted farthest by the end. The band is its healthy range."),
              plot.svg(axis.title, "", ""));
}

Html trend_section(const ItemFindings& findings, const CurveDetector* detector,
                   const std::function<FeatureAxis(const FeatureValue&)>& axis_of) {
  const std::vector<TrendPoint>& trend = findings.trend();
  Html charts = score_chart(findings);
  if (const auto place = detector != nullptr ? most_drifted(trend, *detector) : std::nullopt) {
    const FeatureValue feature = detector->feature_at(*place, 0);
    charts += drift_chart(trend, *place, feature, axis_of(feature));
  }
  return section("trend", "Trend", charts);
}

}  // namespace

TaskSections conclude_items(const ItemFindings& findings, std::vector<std::string> doubts, ScoreResult& result) {
  Verdict verdict = findings.verdict();
  verdict.doubts = std::move(doubts);
  result.set_verdict(std::move(verdict));
  result.summary = summary_of(findings, result.verdict);
  TaskSections sections{.signal = signal_of(findings, result.verdict)};
  if (!findings.cases().empty()) sections.add({{"cases", "Cases"}}, cases_section(findings));
  return sections;
}

void add_trend_and_alarms(TaskSections& sections, const ItemFindings& findings, const CurveDetector* detector,
                          const std::function<FeatureAxis(const FeatureValue&)>& axis_of) {
  if (findings.trend().size() > 1) sections.add({{"trend", "Trend"}}, trend_section(findings, detector, axis_of));
  const Verdict verdict = findings.verdict();
  if (verdict.alarms + verdict.unjudged > 0) sections.add({{"alarms", "Alarms"}}, items_section(findings, verdict));
}

std::function<double(double)> y_axis(Plot& plot, double low, double high) {
  const Ticks ticks(low, high, 1e-6 * std::max({std::abs(low), std::abs(high), 1e-6}), 7);
  for (int tick = 0; tick <= ticks.count; ++tick)
    plot.y_tick(static_cast<double>(tick) / ticks.count, ticks.label(tick));
  return [ticks](double value) { return ticks.share(value); };
}

std::function<double(double)> x_axis(Plot& plot, double end) {
  const Ticks ticks(0, end, 1e-9, 14);
  for (int tick = 0; tick * ticks.step <= end; ++tick) plot.x_tick(tick * ticks.step / end, ticks.label(tick));
  return [end](double value) { return value / end; };
}

}  // namespace andon::report
