// Fits an asset's model again on its kept rows, without learning a fault as normal.
#include <fmt/core.h>

#include <algorithm>

#include "agents/quantities.hpp"
#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "engine/events.hpp"
#include "engine/trainer.hpp"
#include "line/answering.hpp"
#include "line/replay.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kLeastLearntRows = 500;  // of a dismissed stretch, from which it is a state of the plant
constexpr double kClearDrift = 0.5;            // of the shift that opens a case
constexpr double kBlunter = 1.25;              // times the smallest shift before, from which a sensor is named
constexpr double kFarBlunter = 1.5;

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
  std::vector<double> offsets = model.lessons.column_offsets(readings.size());
  offsets.resize(readings.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t j = 0; j < readings.size(); ++j) readings[j] = table.values[j][row] - offsets[j];
    const float score = judged.untaught[row];
    leave_out(tracker.add({row, table.row_numbers[row], table.times.empty() ? NAN : table.times[row]}, score,
                          score >= threshold_for(model.false_alarm_rate), judged.shares.row(row), readings));
    if (!is_series) leave_out(tracker.close());
  }
  leave_out(tracker.close());
}

/// A new fit starts its slow means afresh, and would learn or lose a fault that is developing. Says why there can be
/// none now. The text is empty if there can.
std::string obstacle_to_retraining(const Asset& asset, const DetectorModel& model, std::span<const SensorDrift> drifts,
                                   bool vouches) {
  for (const StoredCase& stored : find_cases(asset.state_store, {.asset = asset.name, .since = SIZE_MAX / 2})) {
    if (stored.extent.kind != CaseKind::fault || stored.life.repair == kBack) continue;
    const std::string known = fmt::format("Case {} is not over: {}", stored.id(), text_at(stored.body, "/text"));
    if (!stored.life.is_dismissed())
      return known + " If that is the new normal, close it as no fault, and retrain with its rows as healthy.";
    if (!stored.body["trend"].is_null()) return known + " It was dismissed, but it is still growing.";
    if (!vouches) return known + " To learn it as the new normal, name its rows as healthy.";
  }
  const auto drifting = [](const std::string& name) {
    return fmt::format(
        "{} is drifting from its expected value, and a new fit would hide that. Have it checked, or "
        "name the rows that you know to be healthy.",
        name);
  };
  for (const SensorDrift& drift : drifts) {
    const std::string& name = model.schema.columns[drift.column].name;
    if (drift.shift < kClearDrift) continue;
    if (drift.is_growing)
      return name + " is moving steadily away from its expected value, and a new fit would hide that. Have it checked.";
    if (!vouches) return drifting(name);
  }
  if (vouches) return "";
  for (const StoredEvent& event : find_events(asset.state_store, {.asset = asset.name, .only_open = true})) {
    if (const std::string name = text_at(event.body, "/drifting"); !name.empty()) return drifting(name);
  }
  return "";
}

/// Marks the rows that may be learnt.
std::vector<bool> learnable_rows(const Asset& asset, const AssetHistory& kept, const DetectorModel& model,
                                 const ScoredRows& judged, std::span<const SensorDrift> drifts,
                                 const Retraining& given) {
  const Table& table = kept.history.table;
  const auto mark = [&](std::vector<bool>& marks, const Range& range, bool value) {
    const auto [begin, end] = rows_in(kept.history, range);
    for (std::size_t row = begin; row < end; ++row) marks[row] = value;
  };
  std::vector<bool> named(table.rows());
  for (const Range& range : given.healthy.empty() ? std::vector<Range>(1) : given.healthy) mark(named, range, true);
  for (const Range& range : given.excluded) mark(named, range, false);
  std::vector<bool> healthy =
      given.healthy.empty() ? kept.healthy : healthy_among(asset.state_store, asset.name, kept.history, true);
  std::size_t end = table.rows();
  if (given.healthy.empty()) {
    leave_out_faults(model, table, judged, healthy);
    // A drift began before it was noticed.
    for (const SensorDrift& drift : drifts)
      end = std::min(end, drift.since.position - std::min(drift.since.position, model.baseline->longest_window()));
  }
  for (std::size_t row = 0; row < table.rows(); ++row)
    healthy[row] = healthy[row] && named[row] && row < end && !model.lessons.stands_still(table, row);
  return healthy;
}

/// Gives a sentence to append where a range that was named healthy holds cases that cannot be learnt.
std::string left_out_cases(std::span<const StoredCase> cases, const KeptRows& history, const Retraining& given) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(cases, [&](const StoredCase& stored) {
    const std::pair<std::size_t, std::size_t> own = history.span_of(stored.first, stored.last);
    return stored.calls_out() && !stored.life.is_dismissed() &&
           std::ranges::any_of(given.healthy, [&](const Range& range) {
             const auto [begin, end] = rows_in(history, range);
             return own.first < end && begin < own.second;
           });
  }));
  if (count == 0) return "";
  return fmt::format(" It leaves out the rows of {}, since a case that is open, unanswered or a fault is never learnt.",
                     counted(count, "case"));
}

Roles changed_roles(Roles roles, const MachineOptions& options, const Schema& schema) {
  const Roles given = given_roles(options, schema);
  if (given.context_given) {
    const std::vector<ContextColumn> earlier = std::exchange(roles.context, given.context);
    const std::vector<Quantity> quantities = quantities_of(schema, "");
    for (ContextColumn& input : roles.context) {
      const auto known = std::ranges::find(earlier, input.column, &ContextColumn::column);
      input.is_weather = known != earlier.end() ? known->is_weather : is_weather(quantities[input.column]);
    }
  }
  if (given.running_given) roles.running = given.running;
  if (given.mode_given) roles.mode = given.mode;
  if (!options.limits.empty()) roles.limits = given.limits;
  roles.context_given |= given.context_given;
  roles.running_given |= given.running_given;
  roles.mode_given |= given.mode_given;
  return roles;
}

/// `learnt` gets the number of rows.
CrossFitted fitted_again(const Asset& asset, const DetectorModel& before, const Table& table,
                         const std::vector<bool>& learnable, const MachineOptions& machine, std::size_t& learnt) {
  const Context& ctx = asset.ctx;
  std::vector<std::size_t> healthy;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (learnable[row]) healthy.push_back(row);
  }
  if (!before.baseline && machine != MachineOptions())
    throw Error(ErrorCode::bad_usage, "Only a series has roles", "Leave out --context, --running, --mode and --limit");
  const Roles roles = before.baseline ? changed_roles(before.baseline->roles, machine, table.schema) : Roles();
  const std::vector<std::size_t> rows =
      fitting_rows(table, before.baseline ? running_rows(table, healthy, roles) : healthy, before.kind,
                   fmt::format("The kept rows of '{}'", asset.name), ctx);
  std::optional<FittedBaseline> baseline;
  if (before.baseline) {
    baseline = learn_baseline(table, healthy, rows, roles,
                              {.false_cases = machine.false_cases.value_or(before.baseline->false_cases)}, ctx);
  }
  Trainer trainer(table.select(rows), rows, before.kind, ctx, baseline ? &*baseline : nullptr);
  trainer.learn_calendar(table, healthy, ctx);
  for (const Member& member : before.members) trainer.add(member.plan, ctx);
  learnt = rows.size();
  return std::move(trainer).finish(before.false_alarm_rate);
}

/// Tells of each sensor that would need a larger shift to open a case. Returns those that would need a far larger one.
std::vector<std::string> compare_limits(const DetectorModel& before, const DetectorModel& after, Silenced& silenced) {
  std::vector<std::string> far_blunter;
  if (!before.baseline || !before.baseline->values) return far_blunter;
  const ExpectedValues& old = *before.baseline->values;
  const std::optional<ExpectedValues>& young = after.baseline->values;
  for (std::size_t j = 0; j < old.sensors.size(); ++j) {
    const ColumnSpec& column = before.schema.columns[old.sensors[j].column];
    const std::optional<std::size_t> own = young ? young->sensor_of(old.sensors[j].column) : std::nullopt;
    if (!own) {
      silenced.sentences.push_back(column.name + " would have no expected value any more.");
      continue;
    }
    const double shift = young->smallest_shift(*own);
    if (shift > kFarBlunter * old.smallest_shift(j)) far_blunter.push_back(column.name);
    if (shift <= kBlunter * old.smallest_shift(j)) continue;
    silenced.sentences.push_back(fmt::format("{} would open a case only from a shift of {}, where it now does from {}.",
                                             column.name, difference_text(shift, column),
                                             difference_text(old.smallest_shift(j), column)));
  }
  return far_blunter;
}

}  // namespace

Json FeedbackHandler::retrain(const std::string& asset, const Retraining& given, const std::string& note) const {
  Answering answering(*this, asset, kRetrain, note);
  if (answering.before().model()->kind() == Kind::image) return retrain_images(answering, given);
  const DetectorModel& before = answering.before().retrainable(asset);
  AssetHistory kept(state_store, asset, before.schema);
  const Table& table = kept.history.table;
  const ScoredRows judged = replay(before, table, ctx);
  const ReplayedCases raised = replay_cases(before, table, ctx);
  kept.healthy = learnable_rows(answering.asset, kept, before, judged, raised.drifts, given);
  const std::string obstacle = obstacle_to_retraining(answering.asset, before, raised.drifts, !given.healthy.empty());
  if (!obstacle.empty()) return answering.refusal(obstacle);

  const std::vector<StoredCase> cases = find_cases(state_store, {.asset = asset});
  const std::string left_out = left_out_cases(cases, kept.history, given);
  if (!left_out.empty() && std::ranges::count(kept.healthy, true) < std::ptrdiff_t{kLeastHealthyRows})
    return answering.refusal("Too few rows are left to learn from." + left_out);

  std::size_t learnt = 0;
  CrossFitted fitted = fitted_again(answering.asset, before, table, kept.healthy, given.machine, learnt);
  DetectorModel& after = fitted.model;
  after.check_rate(ctx);
  const auto held_out = [&] {
    for (DetectorModel& partial : fitted.without_fold) partial.lessons = after.lessons;
    ModelState state = after.start();
    return fitted.score_out_of_fold(table, 0, table.rows(), state, ctx);
  };
  after.lessons = {.standstills = before.lessons.standstills};
  const CarriedOver carried = carry_over(state_store, asset, before, after, kept.history, held_out(), ctx);
  const PromotionTest old = try_model(kept, before, judged.scores.alarm, ctx);
  kept.faults = AssetHistory(state_store, asset, after.schema).faults;  // in the new model's levels
  const PromotionTest young = try_model(kept, after, held_out().scores.alarm, ctx);

  const std::vector<Case> still_raised = replay_cases(after, table, ctx).cases;
  std::vector<std::string> lost_faults;
  for (const StoredCase& stored : cases) {
    if (!stored.calls_out() || !is_raised(stored, kept.history, raised.cases) ||
        is_raised(stored, kept.history, still_raised))
      continue;
    answering.silenced.add(stored);
    if (stored.life.status == kFault) lost_faults.push_back(stored.life.name.empty() ? stored.id() : stored.life.name);
  }
  if (before.kind != Kind::series) answering.silenced.add_events(answering.asset, old, young, "");
  const std::vector<std::string> blunter = compare_limits(before, after, answering.silenced);
  Version version = decided({.origin = fmt::format("Retrained on {}", counted(learnt, "row"))}, old, young);
  if (!lost_faults.empty() && std::exchange(version.promoted, false))
    version.reason = fmt::format("It would raise no case for the confirmed {}.", quoted_list(lost_faults));
  // A fit on fewer or rougher rows always alarms less, and so would pass the promotion test.
  const bool is_meant = !given.healthy.empty() || given.machine != MachineOptions();
  if (!blunter.empty() && !is_meant && std::exchange(version.promoted, false)) {
    version.reason = fmt::format(
        "It would see faults in {} far later than now. Keep more rows first, or name the healthy ones to accept that.",
        quoted_list(blunter, 3));
  }
  version.reason += carried.in_words() + left_out;
  if (is_preview && !version.promoted) return answering.refusal(version.reason);
  if (is_preview)
    return answering.preview(fmt::format("The new fit learns {}. {}", counted(learnt, "row"), version.reason));

  return answering.commit(version.origin + (version.promoted ? "." : ", but not put in use."),
                          "The model was fitted again.", [&](const Step& step) {
                            // What was learnt as normal must not also be tolerated on top of the new normal.
                            for (StoredCase stored : version.promoted ? cases : std::vector<StoredCase>()) {
                              const auto [begin, end] = kept.history.span_of(stored.first, stored.last);
                              if (!stored.life.lesson || begin == end || !kept.healthy[(begin + end) / 2]) continue;
                              stored = case_with_id(state_store, stored.id());
                              stored.life.lesson.reset();
                              set_life(state_store, step, stored.id(), stored.life);
                            }
                            answering.add_version(*line_model(DetectionModel::of(after)), version);
                          });
}

}  // namespace andon::line
