#include "line/answering.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/case_view.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kMostNoteBytes = 4000;
constexpr std::size_t kMostPersonBytes = 80;
constexpr std::size_t kMostSilencedShown = 20;

}  // namespace

void require_short(const char* field, const std::string& text, std::size_t most) {
  if (text.size() > most) throw Error(ErrorCode::bad_usage, fmt::format("The {} has over {} bytes", field, most), "");
}

void Silenced::add(const StoredCase& stored) {
  earlier.push_back({{"type", "case"},
                     {"id", stored.id()},
                     {"start", moment_text(stored.body, "onset")},
                     {"text", stored.body["text"]},
                     {"status", stored.life.status}});
}

void Silenced::add_events(const Asset& asset, const PromotionTest& old, const PromotionTest& young,
                          const std::string& own) {
  std::vector<std::uint64_t> quieted;
  std::ranges::set_difference(old.alarm_positions, young.alarm_positions, std::back_inserter(quieted));
  if (quieted.empty()) return;
  sentences.push_back(fmt::format("Of {} on the kept rows, it silences {}.",
                                  counted(old.alarm_positions.size(), "alarm"), quieted.size()));
  const auto alarms_in = [](const StoredEvent& event, const PromotionTest& trial) {
    const auto first = std::ranges::lower_bound(trial.alarm_positions, event.first);
    return first != trial.alarm_positions.end() && *first <= event.last;
  };
  for (const StoredEvent& event :
       find_events(asset.state_store, {.asset = asset.name, .only_notable = true, .since = quieted.front()})) {
    if (!event.is_anomaly() || event.id() == own || !alarms_in(event, old) || alarms_in(event, young)) continue;
    const Json& body = event.body;
    earlier.push_back({{"type", "event"},
                       {"id", event.id()},
                       {"start", body["start"].is_null() ? Json("row " + compact(body["start_row"])) : body["start"]},
                       {"text", body["text"]},
                       {"status", event.answer.empty()     ? kNew
                                  : event.answer == kFault ? kFault
                                                           : kNoFault}});
  }
}

Answering::Answering(const FeedbackHandler& handler, const std::string& asset_name, std::string_view action,
                     const std::string& note)
    : asset{handler.state_store, asset_name, handler.ctx},
      handler_(handler),
      step_{asset_name, std::string(action), std::string(trim(handler.by)), "", note} {
  require_short("note", note, kMostNoteBytes);
  require_short("name in 'by'", handler.by, kMostPersonBytes);
  if (step_.by.empty()) throw Error(ErrorCode::bad_usage, "The name in --by is empty", "Say who answers");
  version_of(asset.state_store, asset.name);
}

const Version& Answering::in_use() {
  if (!in_use_) {
    claim_ = asset.state_store.claim_versions(asset.name);
    in_use_ = version_of(asset.state_store, asset.name);
  }
  return *in_use_;
}

const LineModel& Answering::before() {
  if (!before_) before_ = line_model(load_version(asset.state_store, in_use(), handler_.neural, asset.ctx));
  return *before_;
}

bool Answering::has_fit_of(const StoredEvent& event) {
  return version_of(asset.state_store, asset.name, count_at(event.body, "/version")).fit == in_use().fit;
}

Version Answering::tried(std::string origin, const LineModel& after, const StoredEvent* pending) {
  const PromotionTest old = before().test(asset, pending);
  const PromotionTest young = after.test(asset, pending);
  silenced.add_events(asset, old, young, pending != nullptr ? pending->id() : "");
  return decided({.fit = in_use().fit, .origin = std::move(origin)}, old, young);
}

Json Answering::reply(Json json, const std::string& text) const {
  const std::size_t shown = std::min(silenced.earlier.size(), kMostSilencedShown);
  json.update({{"text", text},
               {"preview", handler_.is_preview},
               {"silences", silenced.sentences},
               {"silenced_count", silenced.earlier.size()},
               {"silenced", Json::array_t(silenced.earlier.begin(),
                                          silenced.earlier.begin() + static_cast<std::ptrdiff_t>(shown))}});
  return json;
}

Json Answering::preview(const std::string& text) const { return reply({{"refused", false}}, text); }

Json Answering::refusal(const std::string& reason) {
  Json json = version_json(in_use());
  json.update({{"promoted", false}, {"reason", reason}, {"refused", true}});
  return reply(json,
               (handler_.is_preview ? "It would be refused. " : "It was refused, and nothing was stored. ") + reason);
}

Json Answering::commit(const std::string& record, const std::string& outcome,
                       const std::function<void(const Step&)>& work) {
  step_.text = record;
  asset.state_store.db().transaction([&] {
    step_ = add_step(asset.state_store, step_);
    work(step_);
  });
  Json json = added_ ? version_json(*added_) : Json::object();
  json.update({{"step", step_.number}, {"refused", added_ && !added_->promoted}});
  if (!added_) return reply(json, outcome);
  return reply(
      json, std::string(trim(added_->promoted ? fmt::format("{} Version {} is now in use. {}", outcome, added_->number,
                                                            added_->reason)
                                              : fmt::format("Version {} was not promoted, so nothing changes. {}",
                                                            added_->number, added_->reason))));
}

void Answering::teach_stored(LineModel& after, const std::string& fit) const {
  const std::optional<Version> first = first_with_fit(asset.state_store, asset.name, fit);
  after.follow_store(asset, first ? first->number : step_.next_version);
}

std::size_t Answering::add_version(LineModel& after, Version version) {
  teach_stored(after, version.fit);
  if (const DetectorModel* detector = fitted_in<DetectionModel>(*after.model());
      detector != nullptr && version.promoted)
    reopen_unsilenced(asset.state_store, step_, detector->lessons);
  added_ = line::add_version(asset.state_store, asset.name, after.model()->save(), std::move(version));
  if (added_->promoted) set_version(asset.state_store, step_, added_->number);
  return added_->number;
}

void Answering::add_version_if_changed(LineModel& after, const std::string& origin) {
  teach_stored(after, in_use().fit);
  if (after.model()->save() != before().model()->save())
    add_version(after, {.fit = in_use().fit, .origin = origin, .promoted = true});
}

CaseLife answered(const StoredCase& stored, const Step& step, std::string_view status) {
  CaseLife life = stored.life;
  life.status = status;
  if (!step.note.empty()) life.note = step.note;
  if (life.acknowledged == 0) life.acknowledged = step.at;
  if (status != kAcknowledged) life.reopened.clear();
  life.silenced_by.clear();
  life.until = 0;
  life.is_by_event = false;
  life.hold.reset();
  return life;
}

CaseLife dismissed(const StoredCase& stored, const Step& step, std::size_t most_rows) {
  CaseLife life = answered(stored, step, kNoFault);
  life.name.clear();
  life.repair.clear();
  life.hold = stored.extent;
  life.hold->rows = most_rows;
  life.version = step.next_version;
  return life;
}

CaseLife confirmed(const StoredCase& stored, const Step& step, const std::string& name) {
  CaseLife life = answered(stored, step, kFault);
  if (!name.empty()) life.name = name;
  life.lesson.reset();
  return life;
}

void reopen_unsilenced(const StateStore& state_store, const Step& step, const LearntFeedback& lessons) {
  for (StoredCase& stored : find_cases(state_store, {.asset = step.asset, .status = std::string(kSilenced)})) {
    if (lessons.dismissal_of(stored.extent) != nullptr) continue;
    const std::optional<StoredCase> dismissed = find_case(state_store, stored.life.silenced_by);
    if (dismissed && dismissed->life.status == kNoFault && !dismissed->life.lesson) continue;
    stored.life.reopen("The dismissal that kept it quiet was taken back.");
    set_life(state_store, step, stored.id(), stored.life);
  }
}

}  // namespace andon::line
