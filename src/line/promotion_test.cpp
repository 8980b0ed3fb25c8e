#include "line/promotion_test.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "data/layout/roles.hpp"
#include "line/case_store.hpp"
#include "line/sensor_watch.hpp"
#include "tasks/detect/session.hpp"

namespace andon::line {
namespace {

bool catches(const DetectorModel& model, const AssetHistory::Fault& fault, const Context& ctx) {
  const Table& table = fault.rows.table;
  if (fault.sensor.empty()) {
    const Scores scores = replay(model, table, ctx).scores;
    return std::ranges::count(std::span(scores.alarm).subspan(fault.begin), 1) > 0;
  }
  EventLog event_log("", false, false, ctx);
  SensorWatch sensors(model);
  std::vector<double> values(table.values.size());
  const std::vector<Condition> running = model.baseline ? model.baseline->roles.running : std::vector<Condition>();
  bool stopped = false;
  for (std::size_t row = fault.begin; row < table.rows(); ++row) {
    for (std::size_t column = 0; column < values.size(); ++column) values[column] = table.values[column][row];
    stopped = is_stopped(running, table, row, stopped);
    sensors.add(values, model.is_downtime(table, row) ? Rest::downtime : stopped ? Rest::stop : Rest::none, event_log);
  }
  return std::ranges::count(event_log.announced, fault.sensor, sensor_of) > 0;
}

void shift_before(KeptRows& rows, std::size_t column, std::size_t position, double offset) {
  for (std::size_t row = 0; row < rows.positions.size() && rows.positions[row] < position; ++row) {
    if (double& value = rows.table.values[column][row]; !std::isnan(value)) value += offset;
  }
}

}  // namespace

std::vector<StoredEvent> events_given(const StoredEvent* pending, const StateStore& state_store,
                                      const EventQuery& query) {
  std::vector<StoredEvent> events = find_events(state_store, query);
  if (pending == nullptr) return events;
  std::erase_if(events, [&](const StoredEvent& event) { return event.id() == pending->id(); });
  if (pending->answer == query.answer) events.push_back(*pending);
  return events;
}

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
  for (const StoredCase& stored : find_cases(state_store, {.asset = asset, .since = rows.positions[0]})) {
    // A case's own dismissal keeps its like quiet, and a fit that had learnt it would also pass a fault of any length.
    const bool is_settled = stored.life.status == kNoFault && !stored.is_ongoing && !stored.life.lesson;
    const bool is_pending = pending != nullptr && pending->case_id == stored.id() && pending->answer == kFalseAlarm;
    if (stored.calls_out() && !is_pending && !(vouches ? stored.life.is_dismissed() : is_settled))
      leave_out(rows.span_of(stored.earliest(), stored.may_go_on() || (stored.is_ongoing && stored.life.is_dismissed())
                                                    ? SIZE_MAX
                                                    : stored.last));
  }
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
      faults.push_back({std::move(*rows), event.title(), sensor_of(event)});
  }
  const data::NameIndex names = data::NameIndex::of(schema.columns);
  for (const Database::Row& offset :
       state_store.db().run("SELECT sensor, position, value FROM offsets WHERE asset = ? AND stands", {asset})) {
    const std::optional<std::size_t> column = names.find(offset[0]);
    if (!column) continue;
    shift_before(history, *column, std::stoull(offset[1]), std::stod(offset[2]));
    for (Fault& fault : faults) shift_before(fault.rows, *column, std::stoull(offset[1]), std::stod(offset[2]));
  }
}

PromotionTest try_model(const AssetHistory& asset_history, const DetectorModel& model,
                        std::span<const std::uint8_t> alarms, const Context& ctx) {
  PromotionTest trial;
  for (std::size_t row = 0; row < alarms.size(); ++row) {
    trial.healthy += asset_history.healthy[row] ? 1 : 0;
    trial.alarms += asset_history.healthy[row] ? alarms[row] : 0;
    if (alarms[row] != 0) trial.alarm_positions.push_back(asset_history.history.positions[row]);
  }
  for (const AssetHistory::Fault& fault : asset_history.faults)
    trial.faults.emplace_back(fault.title, catches(model, fault, ctx));
  return trial;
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

}  // namespace andon::line
