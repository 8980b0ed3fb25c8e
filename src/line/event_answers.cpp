// A person's answer to an event.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/answering.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kMostFaultNameBytes = 200;

/// A confirmed event confirms its case. The case is dismissed only with all its events, of which one may be far
/// smaller.
void answer_its_case(const StateStore& state_store, const Step& step, const StoredEvent& event) {
  const std::optional<StoredCase> stored = find_case(state_store, event_with_id(state_store, event.id()).case_id);
  if (!stored) return;
  const auto stands = [](const StoredEvent& own) {
    return own.is_notable() && (own.answer.empty() || own.answer == kFault);
  };
  const CaseLife& old = stored->life;
  const bool is_fault = event.answer == kFault;
  if (!is_fault && old.status == kFault && !old.is_by_event) {
    throw Conflict(
        fmt::format("The event is a part of case {}, which was closed as a fault. {} Your answer was not stored",
                    stored->id(), steps_of(state_store, stored->id()).back().in_words()),
        "Answer that case instead");
  }
  const bool dismisses = event.is_notable() && !old.is_quiet() && old.repair.empty() &&
                         std::ranges::none_of(events_of_case(state_store, stored->id()), stands);
  if (!is_fault && !dismisses) return;
  CaseLife life =
      is_fault ? confirmed(*stored, step, event.name) : dismissed(*stored, step, most_rows_after(stored->extent.rows));
  life.is_by_event = old.status != kFault || old.is_by_event;
  set_life(state_store, step, stored->id(), life);
}

}  // namespace

Json FeedbackHandler::answer(const std::string& id, const Answer& answer) const {
  require_short("name", answer.name, kMostFaultNameBytes);
  Answer given = answer;
  given.name = trim(answer.name);
  const bool suits_event = answer.action == kFault || answer.action == kFalseAlarm;
  return suits_event && !find_case(state_store, id) ? answer_event(id, given) : answer_case(id, given);
}

Json FeedbackHandler::answer_event(const std::string& id, const Answer& answer) const {
  Answering answering(*this, text_at(event_with_id(state_store, id).body, "/asset"), answer.action, answer.note);
  const LineModel& before = answering.before();
  StoredEvent event = event_with_id(state_store, id);  // as it stands now that no one else can answer it
  if (answer.seen && *answer.seen != event.step) refuse_as_answered(state_store, id);
  const bool is_fault = answer.action == kFault;
  event.answer = answer.action;
  event.name = is_fault ? answer.name : "";
  event.note = answer.note;
  const std::string text = text_at(event.body, "/text");
  const std::string origin =
      is_fault ? "Confirmed: " + (event.name.empty() ? text : event.name) : "False alarm: " + text;
  const std::string rows = before.rows_of(answering.asset, event);
  const auto store_answer = [&](const Step& step) {
    set_answer(state_store, step, event);
    keep_rows_of(state_store, event, rows);
    answer_its_case(state_store, step, event);
  };
  const bool is_for_later = before.awaits_retraining(event);
  if (!before.abilities.learns || !event.is_anomaly() || is_for_later) {
    const std::string outcome = !before.abilities.learns ? "This asset's model learns only from a new run."
                                : is_for_later           ? "The next retraining learns this part as good."
                                : is_fault               ? "Retraining will not learn from these rows."
                                                         : "Only an anomaly's changes the model.";
    if (is_preview) return answering.preview("The answer would only be noted. " + outcome);
    return answering.commit(origin, "The answer is noted. " + outcome, store_answer);
  }

  const auto after = line_model(before.model());
  const bool is_taught = after->teach(answering.asset, event, answering.has_fit_of(event));
  Version version = answering.tried(origin, *after, &event);
  if (!version.promoted && !is_fault) return answering.refusal(version.reason);
  if (!std::exchange(version.promoted, true)) version.reason = "A confirmed fault is never refused.";
  after->check_lesson(answering.asset, event);
  const char* outcome = !is_taught
                            ? "The answer is noted, but the event's rows or image are gone, so it teaches nothing."
                        : is_fault ? "Events like it will be recognised."
                                   : "Alarms like it will stay quiet, unless they are stronger or last longer.";
  if (is_preview) return answering.preview(outcome);
  Json result = answering.commit(origin, outcome, [&](const Step& step) {
    store_answer(step);
    answering.add_version(*after, version);
  });
  if (experience) before.record_outcomes(answering.asset, *experience);
  return result;
}

}  // namespace andon::line
