#include "line/steps.hpp"

#include <fmt/core.h>

namespace andon::line {
namespace {

constexpr std::string_view kSelectSteps =
    "SELECT asset, action, person, text, note, number, at, version_before, version, undone_by FROM steps";

std::vector<Step> steps_where(const StateStore& state_store, std::string_view rest, std::string_view value) {
  std::vector<Step> steps;
  for (const Database::Row& row : state_store.db().run(fmt::format("{} {}", kSelectSteps, rest).c_str(), {value})) {
    steps.push_back({row[0], row[1], row[2], row[3], row[4], std::stoull(row[5]), std::stod(row[6]),
                     std::stoull(row[7]), std::stoull(row[8]), std::stoull(row[9])});
  }
  return steps;
}

/// A step that changes its subject twice keeps the first of the earlier states.
void keep_before(const StateStore& state_store, const Step& step, const std::string& id, const Json& before) {
  state_store.db().run("INSERT OR IGNORE INTO changes VALUES (?, ?, ?)",
                       {std::to_string(step.number), id, compact(before)});
}

}  // namespace

std::string Step::in_words() const {
  return fmt::format("Step {}, by {} at {}: {}", number, by.empty() ? "Andon" : by, utc_text(at), text);
}

Json Step::shown() const {
  const auto number_or_null = [](std::size_t own) { return own == 0 ? Json() : Json(own); };
  return {{"step", number},
          {"asset", asset},
          {"action", action},
          {"by", by.empty() ? Json() : Json(by)},
          {"at", utc_text(at)},
          {"text", text},
          {"note", note},
          {"version", number_or_null(version)},
          {"undone_by", number_or_null(undone_by)},
          {"can_be_undone", can_be_undone()}};
}

Step add_step(const StateStore& state_store, Step step) {
  step.at = now();
  const Database::Row row =
      state_store.db()
          .run(
              "INSERT INTO steps (asset, action, person, text, note, at, version_before) VALUES (?1, ?2, ?3, ?4, ?5,"
              " ?6, (SELECT version FROM assets WHERE name = ?1)) RETURNING number, version_before,"
              " (SELECT count(*) + 1 FROM versions WHERE asset = ?1)",
              {step.asset, step.action, step.by, step.text, step.note, std::to_string(step.at)})
          .at(0);
  step.number = std::stoull(row[0]);
  step.version_before = std::stoull(row[1]);
  step.next_version = std::stoull(row[2]);
  return step;
}

void set_version(const StateStore& state_store, Step& step, std::size_t version) {
  step.version = version;
  state_store.db().run("UPDATE steps SET version = ? WHERE number = ?",
                       {std::to_string(version), std::to_string(step.number)});
}

StoredCase set_life(const StateStore& state_store, const Step& step, const std::string& id, CaseLife life) {
  StoredCase stored = case_with_id(state_store, id);
  keep_before(state_store, step, id, stored.life.json());
  stored.life = std::move(life);
  stored.step = step.number;
  put_case(state_store, stored);
  return stored;
}

void set_answer(const StateStore& state_store, const Step& step, const StoredEvent& event) {
  const StoredEvent old = event_with_id(state_store, event.id());
  keep_before(state_store, step, event.id(), {{"answer", old.answer}, {"name", old.name}, {"note", old.note}});
  state_store.db().run(
      "UPDATE events SET answer = ?, name = ?, note = ?, step = ?,"
      " version = (SELECT count(*) + 1 FROM versions WHERE versions.asset = events.asset) WHERE id = ?",
      {event.answer, event.name, event.note, std::to_string(step.number), event.id()});
}

Step step_with_number(const StateStore& state_store, std::size_t number) {
  const std::vector<Step> steps = steps_where(state_store, "WHERE number = ?", std::to_string(number));
  if (steps.empty()) throw NotFound(fmt::format("There is no step {}", number), "`andon feedback steps` lists them");
  return steps.front();
}

std::vector<Step> steps_of(const StateStore& state_store, const std::string& id) {
  return steps_where(state_store, "WHERE number IN (SELECT step FROM changes WHERE subject = ?) ORDER BY number", id);
}

std::vector<Step> latest_steps(const StateStore& state_store, const std::string& asset, std::size_t most,
                               std::size_t after) {
  return steps_where(state_store,
                     fmt::format("WHERE {} = ? AND number > {} ORDER BY number DESC LIMIT {}",
                                 asset.empty() ? "''" : "asset", after, most),
                     asset);
}

std::vector<Change> changes_of(const StateStore& state_store, const Step& step) {
  std::vector<Change> changes;
  for (const Database::Row& row :
       state_store.db().run("SELECT subject, before FROM changes WHERE step = ?", {std::to_string(step.number)}))
    changes.push_back({row[0], Json::parse(row[1])});
  return changes;
}

void refuse_as_answered(const StateStore& state_store, const std::string& id) {
  const std::vector<Step> steps = steps_of(state_store, id);
  if (steps.empty()) throw Conflict("It has no step yet, so your answer was not stored", "Name step 0 as seen");
  const Step& latest = steps.back();
  throw Conflict(fmt::format("Another step came first, so your answer was not stored. {}{} Look at it again",
                             latest.in_words(), latest.note.empty() ? "" : " The note was: \"" + latest.note + "\"."),
                 fmt::format("To answer all the same, name step {} as seen", latest.number));
}

void end_shelving(const StateStore& state_store) {
  const auto due = [&] {
    return state_store.db().run("SELECT id FROM cases WHERE status = 'shelved' AND until <= ?",
                                {std::to_string(now())});
  };
  if (due().empty()) return;
  state_store.db().transaction([&] {
    for (const Database::Row& row : due()) {
      StoredCase stored = case_with_id(state_store, row[0]);
      stored.life.reopen("The date until which it was shelved has come.");
      const Step step = add_step(state_store, {stored.asset(), std::string(kReopen), "", stored.life.reopened});
      set_life(state_store, step, row[0], stored.life);
    }
  });
}

}  // namespace andon::line
