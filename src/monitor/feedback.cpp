#include "monitor/feedback.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/time.hpp"
#include "monitor/imprint.hpp"
#include "monitor/outcomes.hpp"
#include "monitor/standstill.hpp"
#include "pipeline/images/photo_file.hpp"
#include "pipeline/model_file.hpp"
#include "pipeline/trainer.hpp"

namespace andon::monitor {
namespace {

constexpr double kDismissalMargin = 1.25;  // like alarms stay quiet up to this many times the dismissed peak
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

Model model_of_rows(LineModel model, const std::string& asset) {
  if (auto* rows = std::get_if<Model>(&model)) return std::move(*rows);
  throw Error(ErrorCode::bad_usage,
              fmt::format("'{}' is watched by its images, and Andon keeps only those that alarmed", asset),
              "Fit on new good images with `andon run`, and give that model to the watch");
}

/// As [begin, end).
std::pair<std::size_t, std::size_t> rows_in(const KeptRows& kept, const Range& range) {
  const Table& table = kept.table;
  const auto bound = [&](const std::string& text, bool is_end) {
    if (trim(text).empty()) return is_end ? HUGE_VAL : -HUGE_VAL;
    const std::optional<double> value = table.times.empty() ? data::parse_number(text, data::Decimal::point)
                                                            : parse_time_bound(text, table.schema, is_end);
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

void name_fault(Lessons& lessons, const StoredEvent& event, std::size_t pattern_size) {
  const Pattern pattern = Imprint(event.evidence).overall();
  if (pattern.size() == pattern_size)
    lessons.faults.push_back({event.id(), pattern, event.name.empty() ? "confirmed fault" : event.name});
}

LineModel taught(const Home& home, Model model, const StoredEvent& event, const Context& ctx) {
  const std::size_t pattern_size = 2 * model.schema.columns.size();
  model.lessons.forget(event.id());
  if (event.answer == kFault) {
    name_fault(model.lessons, event, pattern_size);
    if (!keep_rows_of(home, event, model.schema))
      ctx.warn("This event's rows are no longer kept, so later versions cannot be tried on it.");
    return model;
  }
  const Imprint imprint(event.evidence);
  for (const Imprint::Look& look : imprint.looks()) {
    const auto damping = static_cast<float>(kDismissalMargin * look.peak / threshold_for(model.false_alarm_rate));
    if (look.pattern.size() == pattern_size && std::isfinite(damping))
      model.lessons.dismissals.push_back({event.id(), look.pattern, damping});
  }
  return model;
}

LineModel taught(const Home& home, ImageModel model, const StoredEvent& event, const Context& ctx) {
  const std::unique_ptr<const Photo> photo = reread_photo(home.image_file(event.id()));
  const auto alarms = [&] { return model.inspect(*photo, ctx).score >= threshold_for(model.false_alarm_rate); };
  model.lessons.forget(event.id());
  if (event.answer == kFault) {
    name_fault(model.lessons, event, model.members[0].extractor->channels());
    if (!alarms()) ctx.warn("The version in use has learnt this image as good. Restore one from before that.");
    return model;
  }
  model = model.taught(*photo, ctx);
  if (alarms()) ctx.warn("The image still alarms, since a detector of this model learns only by a new fit.");
  return model;
}

Version propose(const Learner& learner, const std::string& asset, const Version& old, const LineModel& before,
                const LineModel& after, const std::string& origin) {
  const Trial first = try_model(learner.home, asset, before, learner.ctx);
  const Version version =
      decided({.fit = old.fit, .origin = origin}, first, try_model(learner.home, asset, after, learner.ctx));
  return add_version(learner.home, asset, std::visit([](const auto& model) { return serialise(model); }, after),
                     version);
}

}  // namespace

Json Learner::answer(const std::string& id, std::string_view answer, const std::string& name,
                     const std::string& note) const {
  require_short("name", name, kMostFaultNameBytes);
  require_short("note", note, kMostNoteBytes);
  StoredEvent event = event_with_id(home, id);
  const std::string asset = event.body["asset"];
  event.answer = answer;
  event.name = answer == kFault ? trim(name) : "";
  event.note = note;
  const Descriptor claim = home.claim_versions(asset);
  put_answer(home, event);
  if (!event.is_anomaly()) return {{"text", "The answer is noted. Only an anomaly's changes the model."}};

  const Version old = version_of(home, asset);
  const LineModel before = load_version(home, old, neural, ctx);
  const LineModel after = std::visit([&](const auto& model) { return taught(home, model, event, ctx); }, before);
  const std::string origin =
      answer == kFault ? fmt::format("Confirmed: {}", event.name.empty() ? text_at(event.body, "/text") : event.name)
                       : fmt::format("False alarm: {}", text_at(event.body, "/text"));
  const Version version = propose(*this, asset, old, before, after, origin);
  if (const auto* rows = std::get_if<Model>(&before); rows != nullptr && experience)
    record_outcomes(home, asset, *rows, *experience, ctx);
  return result_json(version, answer == kFault ? "Events like it will be recognised."
                                               : "Alarms like it will stay quiet, unless they are stronger.");
}

Json Learner::downtime(const std::string& asset, const Range& range, const std::string& note) const {
  require_short("note", note, kMostNoteBytes);
  version_of(home, asset);
  const Descriptor claim = home.claim_versions(asset);
  const Version old = version_of(home, asset);
  const Model before = model_of_rows(load_version(home, old, neural, ctx), asset);
  const KeptRows history = load_history(home, asset, before.schema);
  const auto [begin, end] = rows_in(history, range);
  Model after = before;
  std::string lesson = "No sensor stays outside its healthy range there, so the rows are only set aside.";
  if (const std::optional<Standstill> standstill = standstill_in(history.table, begin, end)) {
    after.lessons.standstills.push_back(*standstill);
    std::vector<std::string> names;
    for (const std::size_t column : standstill->columns) names.push_back(before.schema.columns[column].name);
    lesson = fmt::format("Downtime will be known by {}.", quoted_list(names, 4));
  }
  const Version version =
      propose(*this, asset, old, before, after, fmt::format("Downtime of {}", counted(end - begin, "row")));
  if (!version.promoted) return result_json(version, "");

  const std::string first = std::to_string(history.positions[begin]);
  const std::string last = std::to_string(history.positions[end - 1]);
  std::size_t answered = 0;
  home.db().transaction([&] {
    home.db().run("INSERT INTO downtime VALUES (?, ?, ?, ?, ?)",
                  {asset, first, last, note, std::to_string(version.number)});
    answered = home.db()
                   .run(
                       "UPDATE events SET answer = ?1, note = ?2 WHERE asset = ?3 AND answer = '' AND first <= ?5 AND "
                       "last >= ?4"
                       " AND first >= ?4 - (?5 - ?4) / 4 - 1 RETURNING id",
                       {kDowntime, note, asset, first, last})
                   .size();
  });
  return result_json(version, fmt::format("{} That answers {}.", lesson, counted(answered, "event")));
}

Json Learner::retrain(const std::string& asset, const std::optional<Range>& range) const {
  version_of(home, asset);
  const Descriptor claim = home.claim_versions(asset);
  const Model before = model_of_rows(load_version(home, version_of(home, asset), neural, ctx), asset);
  Dossier dossier(home, asset, before.schema);
  const Table& table = dossier.history.table;
  const auto [begin, end] = rows_in(dossier.history, range.value_or(Range()));
  if (range) dossier.healthy = healthy_among(home, asset, dossier.history, true);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    dossier.healthy[row] =
        dossier.healthy[row] && row >= begin && row < end && !before.lessons.stands_still(table, row);
    if (dossier.healthy[row]) rows.push_back(row);
  }
  rows = fitting_rows(table, rows, before.kind, fmt::format("The kept rows of '{}'", asset), ctx);
  Trainer trainer(table.select(rows), rows, before.kind, ctx);
  for (const Member& member : before.members) trainer.add(member.plan, ctx);
  CrossFitted fitted = std::move(trainer).finish(before.false_alarm_rate);
  fitted.model.check_rate(ctx);

  const auto held_out_with = [&](const Lessons& lessons) {
    fitted.model.lessons = lessons;
    for (Model& partial : fitted.without_fold) partial.lessons = lessons;
    ModelState state = fitted.model.start();
    return fitted.score_out_of_fold(table, 0, table.rows(), state, ctx).scores;
  };
  Lessons lessons = before.lessons;
  const Scores untaught = held_out_with({.standstills = lessons.standstills});
  for (const StoredEvent& event : find_events(home, {.asset = asset, .answer = std::string(kFalseAlarm)})) {
    const auto [first, last] = dossier.history.span_of(event.first, event.last);
    const bool is_learnt =
        first < last && std::ranges::count(std::span(untaught.alarm).subspan(first, last - first), 1) == 0;
    if (is_learnt) lessons.forget(event.id());  // it would only dull the new fit
  }
  const Scores held_out = held_out_with(lessons);
  const Trial old = try_model(dossier, before, replay(before, table, ctx).scores.alarm, ctx);
  dossier.faults = Dossier(home, asset, fitted.model.schema).faults;  // in the new model's levels
  const Version version = decided({.origin = fmt::format("Retrained on {}", counted(rows.size(), "row"))}, old,
                                  try_model(dossier, fitted.model, held_out.alarm, ctx));
  return result_json(add_version(home, asset, serialise(fitted.model), version), "The model was fitted again.");
}

}  // namespace andon::monitor
