#include "line/teaching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/layout/roles.hpp"
#include "engine/model_file.hpp"
#include "line/case_store.hpp"
#include "line/event_signature.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr double kDismissalMargin = 1.25;  // like alarms stay quiet up to this many times the dismissed peak

void learn_from(const EventSignature& signature, const StoredEvent& event, DetectorModel& model) {
  const std::size_t pattern_size = 2 * model.schema.columns.size();
  if (event.answer == kFault) {
    if (const Pattern pattern = signature.overall(); pattern.size() == pattern_size)
      model.lessons.faults.push_back({event.id(), pattern, event.name.empty() ? "confirmed fault" : event.name});
    return;
  }
  for (const EventSignature::Look& look : signature.looks()) {
    const auto damping = static_cast<float>(kDismissalMargin * look.peak / threshold_for(model.false_alarm_rate));
    const std::size_t lasted = look.lasted > 0 ? look.lasted : count_at(event.body, "/alarms");
    if (look.pattern.size() == pattern_size && std::isfinite(damping))
      model.lessons.dismissals.push_back({event.id(), look.pattern, damping, most_rows_after(lasted)});
  }
}

EventSignature signature_of(const StoredEvent& event, const KeptRows& rows, const ScoredRows& judged,
                            const DetectorModel& model) {
  EventSignature signature;
  const auto [begin, end] = rows_behind(event, rows);
  for (std::size_t row = begin; row < end; ++row) {
    if (judged.untaught[row] >= threshold_for(model.false_alarm_rate))
      signature.add(judged.pattern(row), judged.untaught[row], judged.lasted[row]);
  }
  return signature;
}

/// Gives each column of `from` its place in `to`.
std::vector<std::optional<std::size_t>> places_in(const Schema& to, const Schema& from) {
  const data::NameIndex names = data::NameIndex::of(to.columns);
  std::vector<std::optional<std::size_t>> places;
  places.reserve(from.columns.size());
  for (const ColumnSpec& column : from.columns) places.push_back(names.find(column.name));
  return places;
}

/// Names of faults and standstills depend on no fit, and go by their columns' names.
CarriedOver carry_by_column(const DetectorModel& before, DetectorModel& after) {
  CarriedOver carried;
  const auto places = places_in(after.schema, before.schema);
  const std::size_t width = after.schema.columns.size();
  for (const KnownFault& fault : before.lessons.faults) {
    Pattern pattern(2 * width);
    for (std::size_t j = 0; j < fault.pattern.size(); ++j) {
      if (const auto place = places[j % places.size()]) pattern[j / places.size() * width + *place] = fault.pattern[j];
    }
    const bool is_whole = likeness(pattern, pattern) >= kAlikePatterns;
    ++(is_whole ? carried.kept : carried.lost);
    after.lessons.forget(fault.event);
    if (is_whole) after.lessons.faults.push_back({fault.event, normalised(std::move(pattern)), fault.name});
  }
  for (Standstill standstill : before.lessons.standstills) {
    const bool is_whole = std::ranges::all_of(standstill.columns, [&](std::size_t j) { return places[j].has_value(); });
    ++(is_whole ? carried.kept : carried.lost);
    if (!is_whole) continue;
    for (std::uint64_t& column : standstill.columns) column = *places[column];
    if (std::ranges::count(after.lessons.standstills, standstill) == 0) after.lessons.standstills.push_back(standstill);
  }
  return carried;
}

/// A dismissal that would have silenced a confirmed fault is left out.
void teach_case_dismissals(const StateStore& state_store, const std::string& asset, LearntFeedback& lessons) {
  const std::vector<StoredCase> cases = find_cases(state_store, {.asset = asset});
  std::erase_if(lessons.case_dismissals,
                [&](const CaseDismissal& own) { return find_case(state_store, own.id).has_value(); });
  for (const StoredCase& stored : cases) {
    const auto is_silenced_fault = [&](const StoredCase& other) {
      return other.life.status == kFault && growth_of(other.extent, *stored.life.lesson) == Growth::none;
    };
    if (stored.life.lesson && std::ranges::none_of(cases, is_silenced_fault))
      lessons.case_dismissals.push_back({stored.id(), *stored.life.lesson});
  }
}

}  // namespace

void teach_stored_answers(const StateStore& state_store, const std::string& asset, std::size_t fitted,
                          DetectorModel& model) {
  const Database& db = state_store.db();
  LearntFeedback& lessons = model.lessons;
  // A model that came from another state may have lessons of which this one knows nothing. Those stay.
  const auto has_other_answer = [&](const std::string& event, std::string_view answer) {
    return !db.run("SELECT 1 FROM events WHERE id = ? AND answer <> ?", {event, answer}).empty();
  };
  std::erase_if(lessons.dismissals, [&](const Dismissal& own) { return has_other_answer(own.event, kFalseAlarm); });
  std::erase_if(lessons.faults, [&](const KnownFault& own) { return has_other_answer(own.event, kFault); });
  std::erase_if(lessons.standstills, [&](const Standstill& own) {
    return !db.run("SELECT 1 FROM steps WHERE number = ? AND asset = ? AND action = ? AND undone_by > 0",
                   {std::to_string(own.step), asset, kDowntime})
                .empty();
  });
  teach_case_dismissals(state_store, asset, lessons);
  const data::NameIndex names = data::NameIndex::of(model.schema.columns);
  for (const Database::Row& row :
       db.run("SELECT step, sensor, value, stands AND version > ? + 0 FROM offsets WHERE asset = ?",
              {std::to_string(fitted), asset})) {
    const std::optional<std::size_t> column = names.find(row[1]);
    if (!column) continue;
    const PartOffset offset{std::stoull(row[0]), *column, std::stod(row[2])};
    std::erase_if(lessons.offsets,
                  [&](const PartOffset& own) { return own.step == offset.step && own.column == offset.column; });
    if (row[3] == "1") lessons.offsets.push_back(offset);
  }
}

std::vector<StoredEvent> answered_anomalies(const StateStore& state_store, const std::string& asset,
                                            std::string_view answer) {
  std::vector<StoredEvent> events = find_events(state_store, {.asset = asset, .answer = std::string(answer)});
  std::erase_if(events, [](const StoredEvent& event) { return !event.is_anomaly(); });
  return events;
}

bool teach(const StateStore& state_store, const StoredEvent& event, bool same_fit, const KeptRows& history,
           DetectorModel& model, const Context& ctx) {
  model.lessons.forget(event.id());
  if (event.answer != kFault && event.answer != kFalseAlarm) return true;
  if (same_fit) {
    learn_from(EventSignature(event.evidence), event, model);
    return true;
  }
  const std::optional<EventRows> own = event_rows(state_store, event, history);
  if (!own || own->rows.positions.empty()) return false;
  learn_from(signature_of(event, own->rows, replay(model, own->rows.table, ctx), model), event, model);
  return true;
}

std::string CarriedOver::in_words() const {
  std::string words = kept == 0 ? "" : fmt::format(" It keeps {}.", counted(kept, "earlier answer"));
  if (lost > 0)
    words +=
        fmt::format(" It goes without {}, whose rows, columns or images are gone.", counted(lost, "earlier answer"));
  return words;
}

CarriedOver carry_over(const StateStore& state_store, const std::string& asset, const DetectorModel& before,
                       DetectorModel& after, const KeptRows& history, const ScoredRows& judged, const Context& ctx) {
  CarriedOver carried = carry_by_column(before, after);
  LearntFeedback unmeasured = before.lessons;
  for (const StoredEvent& event : answered_anomalies(state_store, asset, kFalseAlarm)) {
    if (std::ranges::binary_search(history.positions, event.first)) {
      after.lessons.forget(event.id());
      learn_from(signature_of(event, history, judged, after), event, after);
    } else if (!teach(state_store, event, false, history, after, ctx)) {
      continue;
    }
    ++carried.kept;
    unmeasured.forget(event.id());
  }
  const auto repeats = std::ranges::unique(unmeasured.dismissals, {}, &Dismissal::event);
  carried.lost += unmeasured.dismissals.size() - repeats.size();
  teach_case_dismissals(state_store, asset, after.lessons);
  carried.kept += after.lessons.case_dismissals.size();
  return carried;
}

void limit_old_dismissals(const StateStore& state_store, const std::string& asset, const NeuralOptions& options,
                          const Context& ctx) {
  const std::vector<StoredEvent> events = answered_anomalies(state_store, asset, kFalseAlarm);
  if (events.empty()) return;
  const Version old = version_of(state_store, asset);
  LearntFeedback lessons = lessons_in(state_store, old);
  bool any = false;
  for (Dismissal& dismissal : lessons.dismissals) {
    if (dismissal.most_alarms > 0) continue;
    const auto event = std::ranges::find(events, dismissal.event, &StoredEvent::id);
    if (event == events.end() || event->body.contains("item")) continue;
    dismissal.most_alarms = most_rows_after(count_at(event->body, "/alarms"));
    any = true;
  }
  if (!any) return;
  const ModelPtr loaded = load_version(state_store, old, options, ctx);
  DetectorModel model = dynamic_cast<const DetectionModel&>(*loaded).fitted();
  model.lessons = std::move(lessons);
  add_version(state_store, asset, serialise(model),
              {.fit = old.fit,
               .origin = "Earlier dismissals were given their length",
               .promoted = true,
               .reason = "They no longer hide a fault that lasts longer."});
}

}  // namespace andon::line
