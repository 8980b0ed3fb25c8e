// The verdict on a table, a series or a graph, in a plant engineer's words.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/node_words.hpp"
#include "tasks/detect/task.hpp"

namespace andon {
namespace {

using namespace report;

/// A second sensor is named when it takes at least this much of the first one's blame.
constexpr double kCloseSecond = 0.6;

std::string name(const Schema& schema, const Share& share) { return shortened(schema.columns[share.column].name); }

/// The date is left out where it repeats that of the start.
std::string end_time(const Event& event, const Schema& schema) {
  constexpr std::size_t kDate = std::string_view("2024-03-13 ").size();
  const std::string end = when(event.end, schema);
  const bool dated = schema.time && schema.time->clock == Clock::calendar && end.size() > kDate;
  return dated && when(event.start, schema).starts_with(end.substr(0, kDate)) ? end.substr(kDate) : end;
}

std::string timing(const Event& event, const Verdict& verdict, const Schema& schema, bool alone) {
  const char* subject = alone ? "A fault" : "The main fault";
  const std::string start = when(event.start, schema);
  if (event.start.position == event.end.position && event.ending == EventEnding::recovered)
    return fmt::format("{} shows in one row, at {}.", subject, start);
  const std::string began = fmt::format(
      "{} {} {}", subject, event.start.position == 0 ? "shows from the first row scored, at" : "began at", start);
  const std::string last = fmt::format("{} ({})", end_time(event, schema), length_of(event, schema));
  switch (event.ending) {
    case EventEnding::recovered:
      return fmt::format("{} and ended at {}.", began, last);
    case EventEnding::during_gap:
      return fmt::format(
          "{} and was last seen at {}, before a stop or a gap in the readings. It does not show afterwards.", began,
          last);
    case EventEnding::overtaken:
      return fmt::format("{} and was still there at {}, when the next event began.", began, last);
    case EventEnding::open:
      break;
  }
  if (event.end.position + 1 == verdict.rows - verdict.unread)
    return fmt::format("{} and was still there when the data ends at {}.", began, last);
  return fmt::format("{} and was still there at {}. Too few readings follow to tell whether it is over.", began, last);
}

/// `result` is null where the rows are not at hand.
std::string evidence(const Event& event, const Schema& schema, const RunResult* result) {
  if (event.leading.empty()) return "";
  const Share& first = event.leading.front();
  std::string text = name(schema, first) + (schema.columns.size() > 1 ? " shows it most" : " shows it");
  text += result != nullptr ? ": it " + symptom(*result, event, first.column)
                            : fmt::format(", with {} of the blame", percent(first.share));
  if (event.leading.size() > 1 && event.leading[1].share >= kCloseSecond * first.share) {
    text += fmt::format("; {} is close behind", name(schema, event.leading[1]));
  }
  return text + '.';
}

/// The event that a case of a fault consists of. A slow fault has none, since its alarms come and go.
const Event* event_of(const Case& record, std::span<const Event> events) {
  const auto found = std::ranges::find_if(events, [&](const Event& event) {
    return event.start.row_number <= record.opened.row_number && event.end.row_number >= record.opened.row_number;
  });
  if (found == events.end() || (!record.is_closed && !std::isnan(record.trend))) return nullptr;
  const auto rows = [](const Moment& from, const Moment& to) {
    return std::abs(static_cast<double>(to.position) - static_cast<double>(from.position));
  };
  return 2 * rows(found->start, found->end) >= rows(record.onset, record.last_seen) ? &*found : nullptr;
}

std::string other_cases(std::span<const Case> cases, const Case& main, const Schema& schema) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(cases, &Case::is_finding)) - 1;
  if (count == 0) return "";
  const Case& earliest = *std::ranges::find_if(cases, &Case::is_finding);
  std::string text = count == 1 ? "There is another case" : fmt::format("There are another {}", counted(count, "case"));
  if (&earliest == &main) return text;
  return fmt::format("{}, {}as early as {}", text, count == 1 ? "" : "one ", when(earliest.onset, schema));
}

std::vector<std::string> fault_sentences(const Detection& detection, const std::string& count) {
  const Case& main = *by_urgency(detection.cases).front();
  const Event* event = event_of(main, detection.events);
  const Event whole{.start = main.onset,
                    .end = main.last_seen,
                    .ending = main.is_closed ? EventEnding::recovered : EventEnding::open};
  const bool has_figures = main.symptom == Symptom::runaway || main.symptom == Symptom::beyond_limit ||
                           (main.symptom == Symptom::shifted && detection.model.baseline->explains());
  const std::string others = other_cases(detection.cases, main, detection.schema);
  return {timing(event != nullptr ? *event : whole, detection.verdict, detection.schema, others.empty()),
          event == nullptr || has_figures || !std::isnan(main.trend)
              ? case_sentence(main, detection.model)
              : evidence(*event, detection.schema, detection.run),
          others.empty() ? "In all, " + count : others + "; in all, " + count};
}

std::string first_notice(const Detection& detection) {
  for (const Case* record : by_urgency(detection.cases)) {
    if (!record->calls_out())
      return fmt::format("From {}: {}", when(record->onset, detection.schema), case_sentence(*record, detection.model));
  }
  return "";
}

std::string blame(const Verdict& verdict, const Schema& schema) {
  if (verdict.leading.empty() || schema.columns.size() == 1) return "";
  const Share& first = verdict.leading.front();
  std::string text = fmt::format("{} takes the most blame ({})", name(schema, first), percent(first.share));
  if (verdict.leading.size() > 1) {
    text += fmt::format(", then {} ({})", name(schema, verdict.leading[1]), percent(verdict.leading[1].share));
  }
  return text + '.';
}

std::string top_row(const RunResult* result) {
  if (result == nullptr || result->top_rows.empty() || result->top_rows.front().deviations.empty()) return "";
  const ExplainedRow& row = result->top_rows.front();
  const Deviation& deviation = row.deviations.front();
  const Table& rows = result->scored;
  const Comparison values = compare(deviation, rows.schema.columns[deviation.blame.column]);
  const std::string lead =
      fmt::format("The most unusual is {}{}: its {} is {}", rows.ids.empty() ? "row " : "",
                  shortened(rows.id(row.position)), name(rows.schema, deviation.blame), values.actual);
  if (std::isnan(deviation.expected)) return lead + '.';
  const bool ordinary = values.range.empty() ? deviation.actual == deviation.expected
                                             : deviation.actual >= deviation.low && deviation.actual <= deviation.high;
  if (ordinary) return lead + ", ordinary by itself, so it is the combination of values that stands out.";
  return fmt::format("{}, where similar {} rows have {}.", lead, normal_word(*result),
                     values.range.empty() ? values.expected : values.range);
}

std::string top_node(const RunResult* result) {
  if (result == nullptr || result->neighbourhoods.empty()) return "";
  const std::vector<std::string> oddities = node_oddities(*result, 0);
  return fmt::format("The most unusual is node {}.{}", shortened(result->scored.id(result->top_rows.front().position)),
                     oddities.empty() ? "" : ' ' + capitalised(oddities.front()) + '.');
}

std::vector<std::string> sentences(const Detection& detection) {
  const auto& [verdict, events, cases, schema, model, result] = detection;
  const Kind kind = model.kind;
  if (verdict.rows == verdict.unjudged) return {"No row could be judged."};
  const std::string count = alarm_count(verdict, kind) + '.';
  const std::vector<const Event*> ranked = strongest(events, 1);
  if (verdict.inconclusive() && !ranked.empty() && ranked.front()->beyond_chance) {
    return {lack_of_findings(verdict),
            fmt::format("The event at {} stands out, but healthy data as long as this may hold one like it.",
                        when(ranked.front()->start, schema)),
            evidence(*ranked.front(), schema, result), "In all, " + count};
  }
  if (!verdict.found) {
    return {lack_of_findings(verdict), count,
            verdict.inconclusive() ? "Those are many or high, but the healthy data cannot rule out a chance run of "
                                     "them, so look at the highest scores."
                                   : ""};
  }
  if (kind == Kind::graph) return {"Unusual nodes were found: " + count, top_node(result), blame(verdict, schema)};
  if (kind == Kind::table) return {"Unusual rows were found: " + count, top_row(result), blame(verdict, schema)};
  return fault_sentences(detection, count);
}

}  // namespace

std::string detection_summary(const Detection& detection) {
  std::vector<std::string> parts = sentences(detection);
  if (!detection.verdict.found) parts.insert(parts.begin() + 1, first_notice(detection));
  parts.push_back(unchecked(detection.verdict, detection.schema, detection.model.kind));
  return joined(parts, " ");
}

}  // namespace andon
