// Takes answers back: one step, or all that came after a version.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "line/answering.hpp"

namespace andon::line {
namespace {

/// A later answer to the same case or event rests on this one.
void require_latest(const StateStore& state_store, const Step& step) {
  if (step.undone_by > 0)
    throw Conflict(
        "It is undone already. " + step_with_number(state_store, step.undone_by).in_words() + " Nothing was changed",
        "");
  if (!step.can_be_undone()) {
    throw Error(ErrorCode::bad_usage, fmt::format("Step {} is no answer, and cannot be undone", step.number),
                "Answer again, or restore a version");
  }
  for (const Change& change : changes_of(state_store, step)) {
    for (const Step& later : steps_of(state_store, change.id) | std::views::reverse) {
      if (later.number > step.number && later.can_be_undone() && later.action != kRetrain)
        throw Conflict("A later answer rests on it. " + later.in_words() + " Undo that one first", "");
    }
  }
}

/// Gives the step and, if a retraining may have learnt what it let pass, every one since. The newest comes first.
std::vector<Step> steps_to_undo(const StateStore& state_store, const Step& step) {
  const bool lets_pass = step.action == kFalseAlarm || step.action == kDowntime || step.action == kNewOffset ||
                         (step.action == kRetrain && step.version > 0);
  std::vector<Step> steps = latest_steps(state_store, step.asset, SIZE_MAX / 2, step.number);
  std::erase_if(steps, [&](const Step& own) {
    return !lets_pass || own.action != kRetrain || own.version == 0 || own.undone_by > 0;
  });
  steps.push_back(step);
  return steps;
}

/// Follows the fit in use back through the retrainings that made it.
Version version_before_retraining(const StateStore& state_store, std::span<const Step> steps, Version version) {
  for (const Step& step : steps) {
    if (step.action == kRetrain && step.version > 0 &&
        version_of(state_store, step.asset, step.version).fit == version.fit)
      version = version_of(state_store, step.asset, step.version_before);
  }
  return version;
}

/// Returns the events that have an earlier answer again.
std::vector<StoredEvent> take_back(const StateStore& state_store, const Step& step, const Step& undoing) {
  std::vector<StoredEvent> answered_before;
  for (const Change& change : changes_of(state_store, step)) {
    if (change.is_of_case()) {
      const CaseLife now = case_with_id(state_store, change.id).life;
      CaseLife life = CaseLife::from(change.before);
      const std::optional<CaseExtent> lesson = life.lesson;
      // A retraining took only the lesson away. A case that has reopened since stays open.
      if (step.action == kRetrain || (now.status == kNew && life.status != kSilenced && !now.reopened.empty())) {
        const std::string repair = life.repair;
        life = now;
        if (step.action != kRetrain && repair.empty()) life.repair.clear();
      }
      life.lesson = lesson;
      set_life(state_store, undoing, change.id, life);
    } else if (!state_store.db().run("SELECT 1 FROM events WHERE id = ?", {change.id}).empty()) {
      StoredEvent event = event_with_id(state_store, change.id);
      event.answer = change.before["answer"];
      event.name = change.before["name"];
      event.note = change.before["note"];
      set_answer(state_store, undoing, event);
      if (event.is_anomaly() && (event.answer == kFault || event.answer == kFalseAlarm))
        answered_before.push_back(event);
    }
  }
  const Database& db = state_store.db();
  const std::string number = std::to_string(step.number);
  db.run("UPDATE steps SET undone_by = ? WHERE number = ?", {std::to_string(undoing.number), number});
  db.run("UPDATE offsets SET stands = 0 WHERE step = ?", {number});
  if (step.action == kDowntime)
    db.run("DELETE FROM downtime WHERE asset = ? AND version = ?", {step.asset, std::to_string(step.version)});
  return answered_before;
}

void restore_events(const StateStore& state_store, const Step& step, const Version& version,
                    const LearntFeedback& lessons) {
  const Database& db = state_store.db();
  const std::string& asset = step.asset;
  const std::string restored = std::to_string(version.number);
  const auto answer_again = [&](const std::string& event, std::string_view answer, std::string_view name) {
    db.run("UPDATE events SET answer = ?, name = ?, version = ? WHERE id = ? AND asset = ? AND answer = ''",
           {answer, name, restored, event, asset});
  };
  db.run("DELETE FROM downtime WHERE asset = ? AND version > ?", {asset, restored});
  db.run(
      "UPDATE events SET answer = '' WHERE asset = ? AND answer = 'downtime' AND NOT EXISTS (SELECT 1 FROM downtime"
      " WHERE downtime.asset = events.asset AND downtime.first <= events.last AND downtime.last >= events.first)",
      {asset});
  db.run("UPDATE events SET answer = '' WHERE asset = ? AND answer = ? AND version > ?",
         {asset, kFalseAlarm, restored});
  for (const Dismissal& dismissal : lessons.dismissals) answer_again(dismissal.event, kFalseAlarm, "");
  for (const KnownFault& fault : lessons.faults) answer_again(fault.event, kFault, fault.name);
}

void restore_cases(const StateStore& state_store, const Step& step, const Version& version,
                   const LearntFeedback& lessons) {
  const Database& db = state_store.db();
  db.run("UPDATE offsets SET stands = 0 WHERE asset = ? AND version > ?", {step.asset, std::to_string(version.number)});
  for (const PartOffset& offset : lessons.offsets)
    db.run("UPDATE offsets SET stands = 1 WHERE asset = ? AND step = ?", {step.asset, std::to_string(offset.step)});
  for (const StoredCase& stored : find_cases(state_store, {.asset = step.asset})) {
    CaseLife life = stored.life;
    const auto own = std::ranges::find(lessons.case_dismissals, stored.id(), &CaseDismissal::id);
    if (own != lessons.case_dismissals.end() && life.status != kFault) {
      life.lesson = own->extent;
    } else if (life.version > version.number) {
      life.lesson.reset();
      if (life.status == kNoFault)
        life.reopen(fmt::format("Its dismissal was taken back with version {}.", version.number));
    }
    if (life.json() != stored.life.json()) set_life(state_store, step, stored.id(), life);
  }
}

}  // namespace

Json FeedbackHandler::undo(std::size_t number, const std::string& note) const {
  Answering answering(*this, step_with_number(state_store, number).asset, kUndo, note);
  const Version in_use = answering.in_use();
  const Step step = step_with_number(state_store, number);  // as it stands now that no one else can undo it
  require_latest(state_store, step);
  const std::vector<Step> steps = steps_to_undo(state_store, step);
  Version base = version_before_retraining(state_store, steps, in_use);
  const LineModel& before = answering.before();
  // A model of images cannot forget one, so it learns the other answers again.
  const bool starts_again = before.model()->kind() == Kind::image && (step.version > 0 || base.number != in_use.number);
  if (starts_again && step.version > 0 && step.action != kRetrain &&
      version_of(state_store, step.asset, step.version).fit != base.fit) {
    return answering.refusal(
        fmt::format("A later model has learnt this answer for good. Restore version {}.", step.version_before));
  }
  if (starts_again) base = first_with_fit(state_store, step.asset, base.fit).value_or(base);

  std::string outcome = fmt::format("Step {} is undone: {}", step.number, step.text);
  if (!outcome.ends_with('.')) outcome += '.';
  if (steps.size() > 1)
    outcome += fmt::format(" That also undoes {}, which may have learnt from it.",
                           counted(steps.size() - 1, "later retraining"));
  if (is_preview) return answering.preview(outcome);
  return answering.commit(fmt::format("Undid step {}.", step.number), outcome, [&](const Step& undoing) {
    require_latest(state_store, step);
    std::vector<StoredEvent> events;
    for (const Step& own : steps) std::ranges::move(take_back(state_store, own, undoing), std::back_inserter(events));
    if (!before.abilities.learns || (step.version == 0 && base.number == in_use.number)) return;
    const bool is_other = base.number != in_use.number;
    const auto after = line_model(is_other ? load_version(state_store, base, neural, ctx) : before.model());
    if (is_other) after->carry_over(answering.asset, *before.model());
    for (const StoredEvent& event : is_other ? std::vector<StoredEvent>() : events)
      after->teach(answering.asset, event, answering.has_fit_of(event));
    answering.add_version(*after,
                          {.fit = base.fit, .origin = fmt::format("Undid step {}", step.number), .promoted = true});
  });
}

Json FeedbackHandler::restore(const std::string& asset, std::size_t number) const {
  Answering answering(*this, asset, kRestore, "");
  const Version version = version_of(state_store, asset, number);
  const LearntFeedback lessons = lessons_in(state_store, version);
  answering.in_use();
  answering.commit(fmt::format("Restored version {}.", version.number), "", [&](const Step& step) {
    put_in_use(state_store, asset, version.number);
    restore_events(state_store, step, version, lessons);
    restore_cases(state_store, step, version, lessons);
    reopen_unsilenced(state_store, step, lessons);
  });
  return model_json(state_store, asset);
}

}  // namespace andon::line
