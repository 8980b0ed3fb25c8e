#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/detect/chart_data.hpp"
#include "tasks/detect/task.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kShadedEvents = 2000;
constexpr std::size_t kListedEvents = 50;
constexpr std::size_t kMostSensors = 8;
constexpr std::size_t kLeastSensors = 3;
constexpr double kNotableShare = 0.1;

using Events = std::span<const Event* const>;

/// Those blamed for the strongest event and any others beyond chance, then others for comparison.
std::vector<std::size_t> sensors_to_chart(const RunResult& result, Events events) {
  std::vector<std::size_t> columns;
  const auto add = [&](std::size_t column, std::size_t most) {
    if (columns.size() < most && std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
  };
  for (const Event* event : events) {
    if (!event->beyond_chance && event != events.front()) break;
    for (const Share& share : event->leading) {
      if (share.share >= kNotableShare || &share == &event->leading.front()) add(share.column, kMostSensors);
    }
  }
  for (const Share& share : result.verdict.leading) add(share.column, kLeastSensors);
  for (std::size_t column = 0; column < result.scored.schema.columns.size(); ++column) add(column, kLeastSensors);
  return columns;
}

Html toolbar(const Html& legend) {
  return html(R"(<div class="toolbar"><div class="legend">{}</div><div class="buttons">
<button data-view="earlier" aria-label="Earlier">←</button><button data-view="later" aria-label="Later">→</button>
<button data-view="in" aria-label="Zoom in">+</button><button data-view="out" aria-label="Zoom out">−</button>
<button data-view="all">Show all</button></div></div>
)",
              legend);
}

Html chart(const Html& title, const Html& detail) {
  return html(R"(<figure class="chart"><figcaption><b>{}</b><span>{}</span><output></output></figcaption>
<div class="plot" role="img" aria-label="Chart of {}"></div></figure>
)",
              title, detail, title);
}

Html score_section(const RunResult& result, Events events, const ChartData& data) {
  const std::string threshold = figure(threshold_for(result.false_alarm_rate));
  Html legend = legend_key("threshold", "alarm threshold, " + threshold);
  if (std::ranges::any_of(events, &Event::beyond_chance)) legend += legend_key("fault", "event beyond chance");
  if (!std::ranges::all_of(events, &Event::beyond_chance)) legend += legend_key("chance", "event within chance");
  if (result.metrics && result.metrics->faulty > 0) legend += legend_key("labelled", "labelled faulty");

  Html notes = html(
      "Drag across any chart to zoom them all. "
      "A score of 2 means that {} data scores as high once in 100 rows; a score of 3, once in 1,000.",
      normal_word(result));
  if (data.has_pauses) notes += " Long breaks are where the file has no rows, or only rows that were learnt from.";
  if (data.rows_per_bucket > 2) {
    notes += html(" The charts are thinned to the lowest and highest of every {}{}; scores.csv has every score.",
                  counted(data.rows_per_bucket, "row"),
                  events.empty() ? "" : ", with fuller detail around the strongest events");
  }
  if (events.size() < result.events.size()) {
    notes += html(" Only the strongest {} are shaded.", counted(events.size(), "event"));
  }
  return section("score", "Score over time",
                 html("{}{}<noscript>The charts need JavaScript.</noscript>{}", toolbar(legend),
                      chart("Score", "higher is more unusual"), note(notes)));
}

Html event_row(const RunResult& result, const Event& event, std::size_t rank) {
  const Schema& schema = result.scored.schema;
  Html blame;
  std::vector<std::string> others;
  for (const Share& share : event.leading) {
    const std::string name = shortened(schema.columns[share.column].name);
    if (blame.empty()) {
      blame = html("<b>{}</b> ({}) {}.", name, percent(share.share), symptom(result, event, share.column));
    } else if (share.share >= kNotableShare) {
      others.push_back(name + " (" + percent(share.share) + ')');
    }
  }
  if (!others.empty()) blame += html(R"( <span class="also">Also {}.</span>)", joined(others, ", "));
  return html(R"(<tr data-event="{}" tabindex="0"><td class="tight"><span class="rank">{}</span>{}</td>
<td class="tight">{}<br><span class="also">{}</span></td>
<td class="number">{}</td><td class="number">{}</td><td>{}</td></tr>
)",
              std::to_string(rank), std::to_string(rank + 1),
              event.beyond_chance ? badge("poor", "beyond chance") : badge("plain", "within chance"),
              when(event.start, schema), event.start.position == event.end.position ? "" : when(event.end, schema),
              length_of(event, schema), figure(event.peak_score, 1), blame);
}

Html events_section(const RunResult& result, Events events) {
  if (events.empty()) return section("events", "Events", note("There are no events."));
  const std::size_t listed = std::min(events.size(), kListedEvents);
  Html faults;
  Html chance;
  std::size_t chance_count = 0;
  for (std::size_t rank = 0; rank < listed; ++rank) {
    (events[rank]->beyond_chance ? faults : chance) += event_row(result, *events[rank], rank);
    chance_count += events[rank]->beyond_chance ? 0 : 1;
  }
  const auto events_table = [](const Html& rows) {
    return table({"Event", "When", "#Length", "#Peak score", "What shows it (share of the blame)"}, rows);
  };
  Html body = events_table(faults);
  if (chance_count > 0) {
    body += html("<details{}><summary>{} no higher or longer than chance can give</summary>{}</details>",
                 faults.empty() ? " open" : "", counted(chance_count, "event"), events_table(chance));
  }
  body += note("Strongest first. Choose an event to zoom the charts to it.");
  body += omitted(listed, result.events.size(), "event", "events.csv");
  return section("events", "Events", body);
}

std::string band_caption(const RunResult& result, std::size_t column) {
  const ColumnProfile& profile = result.profile.columns[column];
  if (profile.type == ColumnType::category) return normal_word(result) + " values are shaded";
  if (std::isnan(profile.band_low)) return "no " + normal_word(result) + " readings";
  return (profile.type == ColumnType::counter ? "a counter, shown as its step per row; " : "") + normal_word(result) +
         ' ' + range(profile.band_low, profile.band_high, profile.band_high - profile.band_low, profile.unit) +
         (profile.wandering ? "; it wanders, so leaving the band is not itself a fault" : "");
}

Html sensors_section(const RunResult& result, std::span<const std::size_t> columns, const ChartData& data) {
  Html legend = legend_key("band", normal_word(result) + " band, 99% of readings");
  if (data.shows_history) legend += legend_key("history", "healthy history, not scored");
  Html body = toolbar(legend);
  for (const std::size_t column : columns) {
    body += chart(shortened(result.scored.schema.columns[column].name), band_caption(result, column));
  }
  const std::size_t total = result.scored.schema.columns.size();
  if (columns.size() < total) {
    body += note(html("{} of {} are shown{}.", grouped(columns.size()), counted(total, "sensor"),
                      result.verdict.found ? ", starting with the most blamed" : ", for reference only"));
  }
  return section("sensors", "Sensors against their " + normal_word(result) + " band", body);
}

}  // namespace

Html series_sections(const RunResult& result) {
  const std::vector<const Event*> events = strongest(result.events, kShadedEvents);
  const std::vector<std::size_t> columns = sensors_to_chart(result, events);
  const ChartData data = chart_data(result, events, columns);
  return html("{}{}{}<script type=\"application/json\" id=\"chart-data\">{}</script>\n",
              score_section(result, events, data), events_section(result, events),
              sensors_section(result, columns, data), Html::trusted(data.json));
}

}  // namespace andon::report
