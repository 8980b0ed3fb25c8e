#include "line/case_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "line/case_view.hpp"
#include "report/run_json.hpp"
#include "tasks/detect/cases.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kLeastRowsAfter = 32;  // that a case's own chart shows
constexpr std::size_t kSearchedNames = 20;

std::string key_of(const Case& notice) {
  return notice.kind == CaseKind::stop ? "stop" : fmt::format("conditions/{}", notice.number);
}

/// Gives the name of the asset's latest confirmed fault that looked the same.
Json known_name(const StateStore& state_store, const StoredCase& stored) {
  for (const StoredCase& like : like_cases(state_store, stored, kSearchedNames)) {
    if (like.asset() == stored.asset() && like.life.status == kFault && !like.life.name.empty()) return like.life.name;
  }
  return nullptr;
}

}  // namespace

CaseWatch::CaseWatch(const DetectorModel& model, const Findings& findings, EventLog& event_log,
                     const StateStore* state_store)
    : model_(model), findings_(findings), event_log_(event_log), state_store_(state_store) {
  if (state_store != nullptr && model.kind == Kind::series) traces_.emplace(*state_store, event_log.asset(), model);
}

std::string CaseWatch::id_of(const Case& record) const {
  return event_log_.id_of(fmt::format("case {} {} {}", record.number, record.onset.position, record.onset.time));
}

const Case* CaseWatch::record_of(const Followed& own) const {
  return own.number == 0 ? nullptr : findings_.cases()->open_case(own.number);
}

void CaseWatch::describe(const Case& record, StoredCase& stored) const {
  Json line = line_json(cases_table({&record, 1}, model_, model_.schema), 0);
  for (const char* own : {"id", "state"}) line.erase(own);
  stored.body.update(line);
  // A receiver may count on the keys that every event has.
  stored.body.update({{"raised", utc_text(stored.raised)},
                      {"start", time_json(mark_of(record.onset, model_.schema))},
                      {"start_row", record.onset.row_number}});
  stored.extent = CaseExtent::of(record, model_);
  stored.first = record.onset.position;
  stored.opened = record.opened.position;
  stored.last = record.last_seen.position;
  const bool has_date = model_.schema.time && model_.schema.time->clock == Clock::calendar;
  stored.date = has_date && !std::isnan(record.opened.time) ? record.opened.time : stored.raised;
  stored.is_season = is_season(record, model_);
}

/// Receivers hear of a quiet case only its end, and only if they have heard of it before.
void CaseWatch::tell(Followed& own, std::string_view ending) {
  StoredCase& stored = own.stored;
  Json& body = stored.body;
  const std::size_t revision = body["revision"];
  if (!ending.empty()) {
    body.update({{"state", ending},
                 {"end", body["start"].is_null() ? Json() : body["last_seen"]},
                 {"end_row", body["last_seen_row"]}});
    stored.is_ongoing = false;
    own.number = 0;
  }
  if (stored.life.is_quiet() && (ending.empty() || revision == 0)) return;
  if (stored.is_ongoing) body["state"] = revision == 0 ? "open" : "updated";
  body["revision"] = revision + 1;
  Json message = stored.shown();
  message.erase("step");
  event_log_.tell(std::move(message));
}

void CaseWatch::take_news(const Case& record) {
  const auto [entry, is_new] = followed_.try_emplace(id_of(record));
  Followed& own = entry->second;
  StoredCase& stored = own.stored;
  if (is_new) {
    own.number = record.number;
    stored.raised = now();
    stored.body = {{"type", "case"},  {"id", entry->first},          {"revision", 0},
                   {"state", "open"}, {"asset", event_log_.asset()}, {"name", nullptr},
                   {"end", nullptr},  {"end_row", nullptr}};
  }
  describe(record, stored);
  if (is_new && state_store_ != nullptr) stored.body["name"] = known_name(*state_store_, stored);
  if (const CaseDismissal* dismissal =
          is_new && record.is_silenced ? model_.lessons.dismissal_of(stored.extent) : nullptr)
    stored.life = {.status = std::string(kSilenced), .silenced_by = dismissal->id};

  if (record.is_closed) {
    keep_chart(own, stored.last);
    if (stored.life.repair == kChecking) note_back(own);
    own.check.reset();
    tell(own, "closed");
  } else if (stored.life.status == kSilenced && !record.is_silenced) {
    reopen(own, "It has gone further than the dismissed case that kept it quiet.");
  } else {
    tell(own);
  }
  if (record.calls_out() || stored.is_season) return;
  // A notice is an event too, for the receivers that take only those.
  if (record.is_closed) return event_log_.close(key_of(record), event_log_.last());
  event_log_.raise(key_of(record), text_at(stored.body, "/text"));
  event_log_.find(key_of(record))->case_id = entry->first;
}

void CaseWatch::add(const JudgedRow& row) {
  if (traces_) traces_->add(row);
  for (const Case& record : row.news) take_news(record);
  if (!event_log_.open_events().empty() && !row.batch.is_resting(row.index))
    event_log_.close("stop", event_log_.last());
  for (Followed& own : std::views::values(followed_)) {
    if (const Case* record = record_of(own)) {
      if (own.stored.life.hold) reopen_if_worse(own, CaseExtent::of(*record, model_));
      // By the time that a short case closes, its rows may already have been thinned.
      const std::size_t last = record->last_seen.position;
      if (row.moment.position >= last + std::max(kLeastRowsAfter, (last - record->onset.position) / 2))
        keep_chart(own, last);
    }
    if (own.check) check_repair(own, row);
  }
  if (state_store_ == nullptr) std::erase_if(followed_, [](const auto& entry) { return entry.second.number == 0; });
}

void CaseWatch::keep_chart(Followed& own, std::size_t last_seen) {
  if (!traces_ || own.charted > last_seen) return;
  own.charted = last_seen + 1;
  if (const Case* record = record_of(own)) describe(*record, own.stored);
  traces_->store();
  keep_close_up(*state_store_, own.stored, event_log_.last().position);
}

void CaseWatch::reopen(Followed& own, std::string why) {
  StoredCase& stored = own.stored;
  if (stored.body["revision"] == 0) stored.raised = now();
  if (const Case* record = record_of(own)) describe(*record, stored);
  own.steps.push_back({event_log_.asset(), std::string(kReopen), "", why});
  stored.life.reopen(std::move(why));
  start_check(own);
  tell(own);
}

void CaseWatch::reopen_if_worse(Followed& own, const CaseExtent& extent) {
  switch (own.stored.life.hold ? growth_of(extent, *own.stored.life.hold) : Growth::none) {
    case Growth::none:
      return;
    case Growth::beyond_limit:
      return reopen(own, "A sensor has passed its engineering limit.");
    case Growth::larger:
      return reopen(own, "It has got worse since it was answered.");
    case Growth::longer:
      return reopen(own, "It has gone on for far longer than when it was answered.");
    case Growth::different:
      return reopen(own, "It shows in another sensor, or in another way, than when it was answered.");
  }
}

void CaseWatch::check_repair(Followed& own, const JudgedRow& row) {
  // After an interruption, the same fault goes on as another case.
  const bool is_seen = std::ranges::any_of(std::views::values(followed_), [&](const Followed& other) {
    const Case* record = record_of(other);
    return record != nullptr && record->last_seen.position == row.moment.position && record->calls_out() &&
           other.stored.sensor() == own.stored.sensor();
  });
  const RepairCheck::Result result = own.check->add(row, is_seen);
  StoredCase& stored = own.stored;
  const bool is_repaired = stored.life.repair == kChecking || stored.life.repair == kBack;
  if (result == RepairCheck::Result::not_back && is_repaired) return reopen(own, own.check->why_not());
  if (result != RepairCheck::Result::back) return;
  if (stored.life.repair != kBack) note_back(own);
  if (stored.is_ongoing) return;
  stored.body["state"] = "closed";
  own.check.reset();
}

/// A case that the watch has lost is checked as a repair is, and counts as over only once its sensors are back.
void CaseWatch::start_check(Followed& own) {
  const StoredCase& stored = own.stored;
  const bool is_lost = !stored.is_ongoing && stored.may_go_on();
  own.check.reset();
  if (traces_ && (is_lost || stored.life.repair == kChecking || stored.life.repair == kBack))
    own.check.emplace(stored.extent, model_, stored.is_ongoing ? 0 : 2 * (stored.opened - stored.first));
}

void CaseWatch::note_back(Followed& own) {
  if (!own.stored.life.repair.empty()) own.stored.life.repair = kBack;
  own.steps.push_back({event_log_.asset(), std::string(kBack), "", own.stored.sensor() + " is back to normal."});
}

void CaseWatch::interrupt() {
  for (Followed& own : std::views::values(followed_)) {
    const Case* record = record_of(own);
    if (record == nullptr) continue;
    describe(*record, own.stored);
    keep_chart(own, own.stored.last);
    tell(own, "interrupted");
    start_check(own);
    if (!record->calls_out()) event_log_.close(key_of(*record), event_log_.last());
  }
}

void CaseWatch::take_life(Followed& own, const StoredCase& answered) {
  const bool was_quiet = own.stored.life.is_quiet();
  own.stored.life = answered.life;
  own.stored.step = answered.step;
  own.steps.clear();
  start_check(own);
  if (was_quiet && answered.life.status == kNew) tell(own);
}

void CaseWatch::follow_answers() {
  if (state_store_ == nullptr) return;
  end_shelving(*state_store_);
  for (const Database::Row& row :
       state_store_->db().run("SELECT id, step FROM cases WHERE asset = ? AND followed = 1", {event_log_.asset()})) {
    const auto [entry, is_new] = followed_.try_emplace(row[0]);
    Followed& own = entry->second;
    if (!is_new && own.stored.step == std::stoull(row[1])) continue;
    const StoredCase answered = case_with_id(*state_store_, row[0]);
    if (is_new) own.stored = answered;
    if (is_new && answered.is_ongoing) {
      for (const Case& record : findings_.cases() != nullptr ? findings_.cases()->open_cases() : std::vector<Case>())
        own.number = id_of(record) == row[0] ? record.number : own.number;
      if (own.number == 0) tell(own, "interrupted");  // the model was fitted again while no watch ran
    }
    take_life(own, answered);
  }
}

void CaseWatch::store(bool is_catching_up) {
  if (traces_) traces_->store(is_catching_up);
  std::vector<Followed*> by_opening;
  for (Followed& own : std::views::values(followed_)) by_opening.push_back(&own);
  std::ranges::sort(by_opening, {}, [](const Followed* own) { return own->stored.opened; });
  for (Followed* const next : by_opening) {
    Followed& own = *next;
    const std::string id = own.stored.id();
    if (const Case* record = record_of(own)) describe(*record, own.stored);
    if (const auto answered = find_case(*state_store_, id); answered && answered->step != own.stored.step) {
      take_life(own, *answered);
      reopen_if_worse(own, own.stored.extent);
    }
    put_case(*state_store_, own.stored);
    for (const Step& step : std::exchange(own.steps, {}))
      own.stored.step = set_life(*state_store_, add_step(*state_store_, step), id, own.stored.life).step;
    if (own.stored.calls_out()) link_events(*state_store_, own.stored, std::exchange(own.linked, own.stored.last));
  }
  std::erase_if(followed_, [](const auto& entry) { return !entry.second.stored.is_followed(); });
}

void CaseWatch::save(Writer& out) const {
  for (const auto& [id, own] : followed_) {
    Writer saved = out.append("followed");
    saved.text("id", id);
    saved.count("step", own.stored.step);
    saved.count("is_quiet", own.stored.life.is_quiet() ? 1 : 0);
    saved.count("charted", own.charted);
    if (own.check) own.check->save(saved);
  }
}

void CaseWatch::load(const Reader& in) {
  follow_answers();
  for (const Reader& saved : in.list("followed")) {
    const auto found = followed_.find(saved.text("id"));
    if (found == followed_.end()) continue;
    Followed& own = found->second;
    own.charted = saved.count("charted");
    if (own.check && saved.has("rows") && saved.count("step") == own.stored.step) own.check->load(saved);
    if (saved.count("is_quiet") == 1 && own.stored.life.status == kNew) tell(own);  // it reopened while no watch ran
  }
}

}  // namespace andon::line
