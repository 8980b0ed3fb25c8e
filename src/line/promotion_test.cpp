#include "line/promotion_test.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "line/sensor_watch.hpp"
#include "line/teaching.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon::line {
namespace {

std::string title_of(const StoredEvent& event) { return event.name.empty() ? event.id() : event.name; }

std::vector<StoredEvent> events_given(const StoredEvent* pending, const StateStore& state_store,
                                      const EventQuery& query) {
  std::vector<StoredEvent> events = find_events(state_store, query);
  if (pending == nullptr) return events;
  std::erase_if(events, [&](const StoredEvent& event) { return event.id() == pending->id(); });
  if (pending->answer == query.answer) events.push_back(*pending);
  return events;
}

bool catches(const DetectorModel& model, const AssetHistory::Fault& fault, const Context& ctx) {
  const Table& table = fault.rows.table;
  if (fault.sensor.empty()) {
    const Scores scores = replay(model, table, ctx).scores;
    return std::ranges::count(std::span(scores.alarm).subspan(fault.begin), 1) > 0;
  }
  EventLog event_log("", false, false, ctx);
  SensorWatch sensors(model);
  std::vector<double> values(table.values.size());
  for (std::size_t row = fault.begin; row < table.rows(); ++row) {
    for (std::size_t column = 0; column < values.size(); ++column) values[column] = table.values[column][row];
    if (!model.lessons.stands_still(table, row)) sensors.add(values, event_log);
  }
  return std::ranges::count(event_log.announced, fault.sensor, sensor_of) > 0;
}

PromotionTest try_images(const StateStore& state_store, const std::string& asset, const ImageModel& model,
                         const Context& ctx, const StoredEvent* pending) {
  PromotionTest trial;
  for (const std::string_view answer : {kFault, kFalseAlarm}) {
    for (const StoredEvent& event :
         events_given(pending, state_store,
                      {.asset = asset, .answer = std::string(answer), .most = answer == kFault ? SIZE_MAX / 2 : 20})) {
      const PhotoFile read = read_photo(state_store.image_file(event.id()));
      if (!read.photo) continue;
      const bool alarm = !(model.inspect(*read.photo, ctx).score < threshold_for(model.false_alarm_rate));
      if (answer == kFault) {
        trial.faults.emplace_back(title_of(event), alarm);
      } else {
        ++trial.healthy;
        trial.alarms += alarm ? 1 : 0;
      }
    }
  }
  return trial;
}

}  // namespace

std::vector<bool> healthy_among(const StateStore& state_store, const std::string& asset, const KeptRows& rows,
                                bool vouches, const StoredEvent* pending) {
  std::vector<bool> healthy(rows.positions.size(), true);
  if (healthy.empty()) return healthy;
  const auto leave_out = [&](std::pair<std::size_t, std::size_t> span) {
    for (std::size_t row = span.first; row < span.second; ++row) healthy[row] = false;
  };
  for (const Database::Row& span : state_store.db().run("SELECT first, last FROM downtime WHERE asset = ?", {asset}))
    leave_out(rows.span_of(std::stoull(span[0]), std::stoull(span[1])));
  for (const StoredEvent& event :
       events_given(pending, state_store, {.asset = asset, .answer = std::string(kFault), .since = rows.positions[0]}))
    leave_out(rows_behind(event, rows));
  if (vouches) return healthy;
  for (const StoredEvent& event : events_given(
           pending, state_store, {.asset = asset, .only_notable = true, .answer = "", .since = rows.positions[0]})) {
    if (event.is_anomaly() || !sensor_of(event).empty()) leave_out(rows_behind(event, rows));
  }
  return healthy;
}

AssetHistory::AssetHistory(const StateStore& state_store, const std::string& asset, const Schema& schema,
                           const StoredEvent* pending)
    : history(load_history(state_store, asset, schema)),
      healthy(healthy_among(state_store, asset, history, false, pending)) {
  for (const StoredEvent& event : events_given(pending, state_store, {.asset = asset, .answer = std::string(kFault)})) {
    if (!event.is_anomaly() && sensor_of(event).empty()) continue;
    if (std::optional<EventRows> rows = event_rows(state_store, event, history))
      faults.push_back({std::move(*rows), title_of(event), sensor_of(event)});
  }
}

ScoredRows replay(const DetectorModel& model, const Table& table, const Context& ctx) {
  ScoredRows all(table.rows(), model.schema.columns.size(), model.members.size());
  ModelState state = model.start();
  for (std::size_t begin = 0; begin < table.rows(); begin += model.batch_rows()) {
    const ScoredRows part = model.score(table, begin, std::min(begin + model.batch_rows(), table.rows()), state, ctx);
    for (std::size_t i = 0; i < part.scores.size(); ++i) all.copy_row(begin + i, part, i);
  }
  return all;
}

PromotionTest try_model(const AssetHistory& asset_history, const DetectorModel& model,
                        std::span<const std::uint8_t> alarms, const Context& ctx) {
  PromotionTest trial;
  for (std::size_t row = 0; row < alarms.size(); ++row) {
    trial.healthy += asset_history.healthy[row] ? 1 : 0;
    trial.alarms += asset_history.healthy[row] ? alarms[row] : 0;
  }
  for (const AssetHistory::Fault& fault : asset_history.faults)
    trial.faults.emplace_back(fault.title, catches(model, fault, ctx));
  return trial;
}

PromotionTest try_model(const StateStore& state_store, const std::string& asset, const LineModel& model,
                        const Context& ctx, const StoredEvent* pending) {
  if (const auto* images = std::get_if<ImageModel>(&model))
    return try_images(state_store, asset, *images, ctx, pending);
  if (std::holds_alternative<ModelPtr>(model)) return {};
  const auto& rows = std::get<DetectorModel>(model);
  const AssetHistory asset_history(state_store, asset, rows.schema, pending);
  return try_model(asset_history, rows, replay(rows, asset_history.history.table, ctx).scores.alarm, ctx);
}

Version decided(Version version, const PromotionTest& old, const PromotionTest& young) {
  if (young.healthy == 0 && old.healthy > 0) {
    version.reason = "It reads other columns than the kept rows have, and so cannot be tried.";
    return version;
  }
  std::vector<std::string> lost;
  bool regains = false;
  for (std::size_t f = 0; f < old.faults.size(); ++f) {
    const bool caught = f < young.faults.size() && young.faults[f].second;
    if (old.faults[f].second && !caught) lost.push_back(old.faults[f].first);
    regains |= caught && !old.faults[f].second;
  }
  const std::string alarms =
      fmt::format("on {} it raises {}, against {} before", counted(young.healthy, "healthy item"),
                  counted(young.alarms, "alarm"), old.alarms);
  // The rates are compared, since a watch may have added rows between the two trials.
  version.promoted = lost.empty() && (regains || young.alarms <= old.alarms ||
                                      young.alarms * old.healthy <= old.alarms * young.healthy);
  if (!lost.empty()) {
    version.reason =
        fmt::format("It would miss the confirmed {} {}.", lost.size() == 1 ? "fault" : "faults", quoted_list(lost));
  } else if (!version.promoted) {
    version.reason = fmt::format("It alarms more: {}.", alarms);
  } else if (young.faults.empty()) {
    version.reason = fmt::format("O{}.", alarms.substr(1));
  } else {
    const auto caught = std::ranges::count(young.faults, true, &std::pair<std::string, bool>::second);
    version.reason =
        fmt::format("It catches {} of {}, and {}.", caught, counted(young.faults.size(), "confirmed fault"), alarms);
  }
  return version;
}

Version adopt(const StateStore& state_store, const std::string& asset, std::string_view bytes,
              const std::string& origin, const NeuralOptions& options, const Context& ctx) {
  require_asset_name(asset);
  const Descriptor claim = state_store.claim_versions(asset);
  const bool is_first = !has_asset(state_store, asset);
  if (!is_first) limit_old_dismissals(state_store, asset, options, ctx);
  const std::string hash = sha256(bytes);
  for (const Version& version : is_first ? std::vector<Version>() : versions_of(state_store, asset)) {
    if (version.sha256 == hash || version.fit == hash) return version;
  }
  LineModel model = line_model_in(bytes, "The model", options, ctx);
  if (is_first)
    return add_version(state_store, asset, bytes, {.origin = origin, .promoted = true, .reason = "It is the first."});
  const LineModel before = load_version(state_store, version_of(state_store, asset), options, ctx);
  if (std::holds_alternative<ModelPtr>(before)) {
    const char* reason = "Andon keeps no rows of this asset on which to compare it with the version before.";
    return add_version(state_store, asset, bytes, {.origin = origin, .promoted = true, .reason = reason});
  }
  if (std::holds_alternative<ModelPtr>(model)) {
    const char* reason = "It is of another task than the version in use.";
    return add_version(state_store, asset, bytes, {.origin = origin, .reason = reason});
  }
  const CarriedOver carried = carry_over(state_store, asset, before, model, ctx);
  const PromotionTest old = try_model(state_store, asset, before, ctx);
  Version version = decided({.fit = hash, .origin = origin}, old, try_model(state_store, asset, model, ctx));
  version.reason += carried.in_words();
  if (version.promoted && carried.lost > 0) ctx.warn(version.reason);
  if (carried.kept == 0) return add_version(state_store, asset, bytes, version);
  return add_version(state_store, asset, bytes_of(model), version);
}

}  // namespace andon::line
