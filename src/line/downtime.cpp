// Marks a range in which the plant stood still.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/answering.hpp"
#include "numeric/statistics.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr double kEdgeShare = 0.15;   // of a downtime's rows, which may belong to stopping, starting or a loose range
constexpr double kReturnShare = 0.1;  // of the way back to the healthy range, that still counts as downtime

/// Finds the sensors that leave their healthy range from the start of these rows to their end, and the values that they
/// take. Gives nothing if there is no such sensor.
std::optional<Standstill> standstill_in(const Table& table, std::size_t begin, std::size_t end) {
  Standstill standstill;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    const ColumnSpec& spec = table.schema.columns[column];
    std::vector<double> values = readings(std::span(table.values[column]).subspan(begin, end - begin));
    if (spec.type != ColumnType::number || values.empty()) continue;
    const double low = quantile(values, kEdgeShare);
    const double high = quantile(values, 1 - kEdgeShare);
    const double gap = std::max(spec.low - high, low - spec.high);
    if (gap <= high - low) continue;  // a temperature that cools slowly tells nothing of the first rows
    const double margin = std::min(gap / 2, 2 * (high - low) + kReturnShare * gap);
    standstill.columns.push_back(column);
    standstill.low.push_back(low - margin);
    standstill.high.push_back(high + margin);
  }
  return standstill.columns.empty() ? std::nullopt : std::optional(standstill);
}

}  // namespace

Json FeedbackHandler::downtime(const std::string& asset, const Range& range, const std::string& note) const {
  Answering answering(*this, asset, kDowntime, note);
  const DetectorModel& before = answering.before().retrainable(asset);
  const KeptRows history = load_history(state_store, asset, before.schema);
  const auto [begin, end] = rows_in(history, range);
  DetectorModel after = before;
  std::string lesson = "No sensor stays outside its healthy range there, so the rows are only set aside.";
  const std::optional<Standstill> standstill = standstill_in(history.table, begin, end);
  if (standstill) {
    after.lessons.standstills.push_back(*standstill);
    std::vector<std::string> names;
    for (const std::size_t column : standstill->columns) names.push_back(before.schema.columns[column].name);
    lesson = fmt::format("Downtime will be known by {}.", quoted_list(names, 4));
  }
  const Version version =
      answering.tried("Downtime of " + counted(end - begin, "row"), *line_model(DetectionModel::of(after)), nullptr);
  if (!version.promoted) return answering.refusal(version.reason);

  const std::size_t first = history.positions[begin];
  const std::size_t last = history.positions[end - 1];
  const std::size_t slack = (last - first) / 4 + 1;
  std::vector<StoredEvent> events = find_events(state_store, {.asset = asset, .answer = "", .since = first});
  std::erase_if(events,
                [&](const StoredEvent& e) { return e.first > last || e.last < first || e.first + slack < first; });
  std::vector<StoredCase> cases = find_cases(state_store, {.asset = asset, .since = first});
  std::erase_if(cases, [&](const StoredCase& own) {
    return own.life.is_closed() || own.life.status == kShelved || own.first > last || own.first + slack < first ||
           own.last > last + slack + before.lull_rows();
  });
  // A case stands for its events in the list of what is silenced.
  std::erase_if(answering.silenced.earlier, [&](const Json& event) {
    return std::ranges::count(cases, event_with_id(state_store, event["id"]).case_id, &StoredCase::id) > 0;
  });
  for (const StoredCase& stored : cases) answering.silenced.add(stored);
  lesson += fmt::format(" That answers {}{}.", counted(events.size(), "event"),
                        cases.empty() ? "" : fmt::format(", and closes {} as no fault", counted(cases.size(), "case")));
  if (is_preview) return answering.preview(lesson);

  return answering.commit(fmt::format("Downtime from {} to {}.", range.from, range.to), lesson, [&](const Step& step) {
    for (StoredEvent& event : events) {
      event.answer = kDowntime;
      event.note = note;
      set_answer(state_store, step, event);
    }
    for (const StoredCase& stored : cases) {
      if (case_with_id(state_store, stored.id()).step != stored.step) refuse_as_answered(state_store, stored.id());
      set_life(state_store, step, stored.id(), dismissed(stored, step, most_rows_after(stored.extent.rows)));
    }
    if (standstill) after.lessons.standstills.back().step = step.number;
    const std::size_t number = answering.add_version(*line_model(DetectionModel::of(after)), version);
    state_store.db().run("INSERT INTO downtime VALUES (?, ?, ?, ?, ?)",
                         {asset, std::to_string(first), std::to_string(last), note, std::to_string(number)});
  });
}

}  // namespace andon::line
