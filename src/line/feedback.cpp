#include "line/feedback.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/time.hpp"
#include "engine/events.hpp"
#include "engine/model_file.hpp"
#include "engine/trainer.hpp"
#include "numeric/statistics.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kLeastLearntRows = 500;  // of a dismissed stretch, from which it is a state of the plant
constexpr double kEdgeShare = 0.15;   // of a downtime's rows, which may belong to stopping, starting or a loose range
constexpr double kReturnShare = 0.1;  // of the way back to the healthy range, that still counts as downtime
constexpr std::size_t kMostFaultNameBytes = 200;
constexpr std::size_t kMostNoteBytes = 4000;

void require_short(const char* field, const std::string& text, std::size_t most) {
  if (text.size() > most) throw Error(ErrorCode::bad_usage, fmt::format("The {} has over {} bytes", field, most), "");
}

Json result_json(const Version& version, const std::string& lesson) {
  Json json = version_json(version);
  json["text"] =
      version.promoted
          ? fmt::format("{} Version {} is now in use. {}", lesson, version.number, version.reason)
          : fmt::format("Version {} was not promoted, so nothing changes. {}", version.number, version.reason);
  return json;
}

/// `version` is the one that stays in use.
Json refusal_json(Version version, const std::string& reason) {
  version.promoted = false;
  version.reason = reason;
  Json json = version_json(version);
  json["text"] = "The answer was refused, and nothing was stored. " + reason;
  return json;
}

/// Gives the range's rows as [begin, end).
std::pair<std::size_t, std::size_t> rows_in(const KeptRows& kept, const Range& range) {
  const Table& table = kept.table;
  const auto bound = [&](const std::string& text, bool is_end) {
    if (trim(text).empty()) return is_end ? HUGE_VAL : -HUGE_VAL;
    const std::optional<double> value = table.times.empty() ? data::parse_number(text, data::Decimal::point)
                                                            : parse_time_bound(text, table.schema, is_end);
    const std::optional<data::Stamp> stamp = data::parse_stamp(trim(text));
    if (value && stamp && !stamp->zoned && !table.times.empty() && !table.schema.time->offsets.empty()) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("'{}' could be the plant's own time, or UTC as in the events", shortened(text)),
                  "Add its offset, as in 2024-03-13 06:00+01:00, or Z for UTC");
    }
    if (value) return *value;
    throw Error(ErrorCode::bad_usage,
                fmt::format("'{}' cannot be read as the range's '{}'", shortened(text), is_end ? "to" : "from"),
                table.times.empty() ? "Give a row number" : "Give a time such as 2024-03-13 06:00");
  };
  if (table.rows() == 0) throw Error(ErrorCode::bad_usage, "The asset has no rows yet", "Watch it first");
  const double from = bound(range.from, false);
  const double to = bound(range.to, true);
  const auto is_inside = [&](std::size_t row) {
    const double at = table.times.empty() ? static_cast<double>(table.row_numbers[row]) : table.times[row];
    return at >= from && at <= to;
  };
  std::size_t end = table.rows();
  while (end > 0 && !is_inside(end - 1)) --end;
  std::size_t begin = end;
  while (begin > 0 && is_inside(begin - 1)) --begin;
  if (begin < end) return {begin, end};
  const auto shown = [&](std::size_t row) {
    return table.times.empty() ? fmt::format("row {}", table.row_numbers[row])
                               : format_time(table.times[row], table.schema.time->clock);
  };
  throw Error(ErrorCode::bad_usage, "No kept row lies between the range's 'from' and 'to'",
              fmt::format("They run from {} to {}", shown(0), shown(table.rows() - 1)));
}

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

Version tried(const Asset& asset, const Version& version, const LineModel& before, const LineModel& after,
              const StoredEvent* pending) {
  const PromotionTest first = before.test(asset, pending);
  return decided(version, first, after.test(asset, pending));
}

/// Leaves out the stretches that the model in use finds beyond chance. They need not be stored as events: a dismissal
/// or a downtime may have hidden them, and have been taken back since. A brief stretch that a dismissal still hides is
/// left out too, since a fit that had learnt it would also pass a weaker fault of any length.
void leave_out_faults(const DetectorModel& model, const Table& table, const ScoredRows& judged,
                      std::vector<bool>& healthy) {
  const bool is_series = model.kind == Kind::series;
  const auto leave_out = [&](const std::optional<Event>& event) {
    if (!event || !event->beyond_chance) return;
    const std::size_t first = event->start.position;
    const std::size_t rows = event->end.position + 1 - first;
    const bool is_hidden = std::ranges::count(std::span(judged.scores.alarm).subspan(first, rows), 1) == 0;
    if (is_hidden && (!is_series || rows >= kLeastLearntRows)) return;
    for (std::size_t row = first; row < first + rows; ++row) healthy[row] = false;
  };
  EventTracker tracker(model);
  std::vector<double> readings(table.values.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t j = 0; j < readings.size(); ++j) readings[j] = table.values[j][row];
    const float score = judged.untaught[row];
    leave_out(tracker.add({row, table.row_numbers[row], table.times.empty() ? NAN : table.times[row]}, score,
                          score >= threshold_for(model.false_alarm_rate), judged.shares.row(row), readings));
    if (!is_series) leave_out(tracker.close());
  }
  leave_out(tracker.close());
}

}  // namespace

Json FeedbackHandler::answer(const std::string& id, std::string_view answer, const std::string& name,
                             const std::string& note) const {
  require_short("name", name, kMostFaultNameBytes);
  require_short("note", note, kMostNoteBytes);
  StoredEvent event = event_with_id(state_store, id);
  const std::string asset = event.body["asset"];
  const bool is_fault = answer == kFault;
  event.answer = answer;
  event.name = is_fault ? trim(name) : "";
  event.note = note;
  const Descriptor claim = state_store.claim_versions(asset);
  const Version old = version_of(state_store, asset);
  const Asset stored{state_store, asset, ctx};
  const auto before = line_model(load_version(state_store, old, neural, ctx));
  const std::string rows = before->rows_of(stored, event);
  const auto store_answer = [&] {
    put_answer(state_store, event);
    keep_rows_of(state_store, event, rows);
  };
  if (!before->abilities.learns) {
    put_answer(state_store, event);
    return {{"text", "The answer is noted. This asset's model learns only from a new run."}};
  }
  if (!event.is_anomaly()) {
    state_store.db().transaction(store_answer);
    return {{"text", is_fault ? "The answer is noted. Retraining will not learn from these rows."
                              : "The answer is noted. Only an anomaly's changes the model."}};
  }

  const auto after = line_model(before->model());
  const bool same_fit = version_of(state_store, asset, count_at(event.body, "/version")).fit == old.fit;
  const bool is_taught = after->teach(stored, event, same_fit);
  const std::string text = text_at(event.body, "/text");
  const std::string origin =
      is_fault ? "Confirmed: " + (event.name.empty() ? text : event.name) : "False alarm: " + text;
  Version version = tried(stored, {.fit = old.fit, .origin = origin}, *before, *after, &event);
  if (!version.promoted && !is_fault) return refusal_json(old, version.reason);
  if (!std::exchange(version.promoted, true)) version.reason = "A confirmed fault is never refused.";

  after->check_lesson(stored, event);
  const std::string bytes = after->model()->save();
  state_store.db().transaction([&] {
    store_answer();
    version = add_version(state_store, asset, bytes, version);
  });
  if (experience) before->record_outcomes(stored, *experience);
  if (!is_taught)
    return result_json(version, "The answer is noted, but the event's rows or image are gone, so it teaches nothing.");
  return result_json(version, is_fault ? "Events like it will be recognised."
                                       : "Alarms like it will stay quiet, unless they are stronger or last longer.");
}

Json FeedbackHandler::downtime(const std::string& asset, const Range& range, const std::string& note) const {
  require_short("note", note, kMostNoteBytes);
  version_of(state_store, asset);
  const Descriptor claim = state_store.claim_versions(asset);
  const Version old = version_of(state_store, asset);
  const auto in_use = line_model(load_version(state_store, old, neural, ctx));
  const DetectorModel& before = in_use->retrainable(asset);
  const KeptRows history = load_history(state_store, asset, before.schema);
  const auto [begin, end] = rows_in(history, range);
  DetectorModel after = before;
  std::string lesson = "No sensor stays outside its healthy range there, so the rows are only set aside.";
  if (const std::optional<Standstill> standstill = standstill_in(history.table, begin, end)) {
    after.lessons.standstills.push_back(*standstill);
    std::vector<std::string> names;
    for (const std::size_t column : standstill->columns) names.push_back(before.schema.columns[column].name);
    lesson = fmt::format("Downtime will be known by {}.", quoted_list(names, 4));
  }
  Version version =
      tried({state_store, asset, ctx}, {.fit = old.fit, .origin = "Downtime of " + counted(end - begin, "row")},
            *in_use, *line_model(DetectionModel::of(after)), nullptr);
  if (!version.promoted) return refusal_json(old, version.reason);

  const std::string first = std::to_string(history.positions[begin]);
  const std::string last = std::to_string(history.positions[end - 1]);
  std::size_t answered = 0;
  state_store.db().transaction([&] {
    version = add_version(state_store, asset, serialise(after), version);
    state_store.db().run("INSERT INTO downtime VALUES (?, ?, ?, ?, ?)",
                         {asset, first, last, note, std::to_string(version.number)});
    answered = state_store.db()
                   .run(
                       "UPDATE events SET answer = ?1, note = ?2 WHERE asset = ?3 AND answer = '' AND first <= ?5 AND "
                       "last >= ?4"
                       " AND first >= ?4 - (?5 - ?4) / 4 - 1 RETURNING id",
                       {kDowntime, note, asset, first, last})
                   .size();
  });
  return result_json(version, fmt::format("{} That answers {}.", lesson, counted(answered, "event")));
}

Json FeedbackHandler::retrain(const std::string& asset, const std::optional<Range>& range) const {
  version_of(state_store, asset);
  const Descriptor claim = state_store.claim_versions(asset);
  const auto in_use = line_model(load_version(state_store, version_of(state_store, asset), neural, ctx));
  const DetectorModel& before = in_use->retrainable(asset);
  AssetHistory asset_history(state_store, asset, before.schema);
  const Table& table = asset_history.history.table;
  const auto [begin, end] = rows_in(asset_history.history, range.value_or(Range()));
  const ScoredRows judged = replay(before, table, ctx);
  if (range) {
    asset_history.healthy = healthy_among(state_store, asset, asset_history.history, true);
  } else {
    leave_out_faults(before, table, judged, asset_history.healthy);
  }
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    asset_history.healthy[row] =
        asset_history.healthy[row] && row >= begin && row < end && !before.lessons.stands_still(table, row);
    if (asset_history.healthy[row]) rows.push_back(row);
  }
  const std::vector<std::size_t> healthy = rows;
  if (before.baseline) rows = running_rows(table, healthy, before.baseline->roles);
  rows = fitting_rows(table, rows, before.kind, fmt::format("The kept rows of '{}'", asset), ctx);
  const std::optional<FittedBaseline> baseline =
      before.baseline ? std::optional(learn_baseline(table, healthy, rows, before.baseline->roles,
                                                     {.false_cases = before.baseline->false_cases}, ctx))
                      : std::nullopt;
  Trainer trainer(table.select(rows), rows, before.kind, ctx, baseline ? &*baseline : nullptr);
  trainer.learn_calendar(table, healthy, ctx);
  for (const Member& member : before.members) trainer.add(member.plan, ctx);
  CrossFitted fitted = std::move(trainer).finish(before.false_alarm_rate);
  fitted.model.check_rate(ctx);

  const auto held_out = [&] {
    for (DetectorModel& partial : fitted.without_fold) partial.lessons = fitted.model.lessons;
    ModelState state = fitted.model.start();
    return fitted.score_out_of_fold(table, 0, table.rows(), state, ctx);
  };
  fitted.model.lessons = {.standstills = before.lessons.standstills};
  const CarriedOver carried =
      carry_over(state_store, asset, before, fitted.model, asset_history.history, held_out(), ctx);
  const PromotionTest old = try_model(asset_history, before, judged.scores.alarm, ctx);
  asset_history.faults = AssetHistory(state_store, asset, fitted.model.schema).faults;  // in the new model's levels
  Version version = decided({.origin = fmt::format("Retrained on {}", counted(rows.size(), "row"))}, old,
                            try_model(asset_history, fitted.model, held_out().scores.alarm, ctx));
  version.reason += carried.in_words();
  return result_json(add_version(state_store, asset, serialise(fitted.model), version), "The model was fitted again.");
}

}  // namespace andon::line
