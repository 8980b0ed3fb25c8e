#include "engine/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "baseline/baseline.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kTopRows = 20;
constexpr double kFarDeviations = 8;
constexpr std::size_t kFewBlindRows = 4;

}  // namespace

Findings::Findings(const DetectorModel& model)
    : model_(model),
      tracker_(model),
      blame_(model.schema.columns.size()),
      tally_(model.false_alarm_rate),
      inputs_(model) {
  if (model.kind == Kind::series) cases_.emplace(model);
}

Findings::Findings(const DetectorModel& model, Findings&& earlier) : Findings(model) {
  position_ = earlier.position_;
  if (earlier.cases_) cases_.emplace(std::move(*earlier.cases_));
}

void Findings::add(const Table& table, std::size_t begin, const ScoredRows& scored_rows, const RowVisitor& on_row) {
  const Scores& scores = scored_rows.scores;
  const auto threshold = static_cast<float>(threshold_for(model_.false_alarm_rate));
  inputs_.add(table, begin, scored_rows);
  std::vector<double> readings(model_.kind == Kind::series || on_row ? table.values.size() : 0);
  const std::vector<double> offsets = model_.lessons.column_offsets(model_.schema.columns.size());
  std::vector<double> as_learnt(offsets.size());  // what the parts before any replacement would have read
  for (std::size_t i = 0; i < scores.size(); ++i, ++verdict_.rows) {
    const float score = scores.score[i];
    const auto shares = scored_rows.shares.row(i);
    const Moment moment{position_++, table.row_numbers[begin + i], table.times.empty() ? NAN : table.times[begin + i]};
    for (std::size_t column = 0; column < readings.size(); ++column) readings[column] = table.values[column][begin + i];
    std::optional<Event> ended;
    std::vector<Case> news;
    if (model_.kind == Kind::series) {
      // A stop does not show that a fault is over.
      const bool says_nothing = scored_rows.is_resting(i) && scores.alarm[i] == 0;
      for (std::size_t column = 0; column < offsets.size(); ++column)
        as_learnt[column] = readings[column] - offsets[column];
      ended = tracker_.add(moment, says_nothing ? NAN : score, scores.alarm[i] != 0, shares,
                           offsets.empty() ? readings : as_learnt);
      keep(ended);
      cases_->add(moment, scored_rows, i, readings);
      count_excused(scored_rows, i, readings);
      if (cases_->has_news()) news = take_news();
    } else if (scores.judged(i)) {
      rank(score, shares);
    }
    if (!scores.judged(i)) {
      ++verdict_.unjudged;
    } else if (scores.alarm[i] != 0) {
      ++verdict_.alarms;
      tally_.add(score);
      // Chance alarms lie just above the threshold, and should not outvote a fault.
      const double weight = std::pow(score - threshold + 0.1, 2);
      for (std::size_t column = 0; column < shares.size(); ++column) blame_[column] += weight * shares[column];
    }
    if (on_row) on_row({moment, scored_rows, i, readings, ended ? &*ended : nullptr, news});
  }
}

void Findings::rank(float score, std::span<const float> shares) {
  if (top_.size() == kTopRows && score <= top_.back().score) return;
  Ranked ranked{score, {verdict_.rows}};
  for (const Share& share : leading_shares(std::vector<double>(shares.begin(), shares.end()))) {
    ranked.row.deviations.push_back({share});
  }
  top_.insert(std::ranges::upper_bound(top_, score, std::greater{}, &Ranked::score), std::move(ranked));
  if (top_.size() > kTopRows) top_.pop_back();
}

void Findings::keep(const std::optional<Event>& event) {
  if (!event) return;
  if (event->beyond_chance) {
    ++verdict_.strong_events;
    verdict_.last_strong_event = event;
    extremes_.peak_score = std::max(extremes_.peak_score, event->peak_score);
    extremes_.alarms = std::max(extremes_.alarms, event->alarms);
  }
  events_.push_back(*event);
}

void Findings::count_excused(const ScoredRows& batch, std::size_t row, std::span<const double> readings) {
  const Baseline& baseline = *model_.baseline;
  if (batch.is_resting(row) || !baseline.explains()) return;
  ++running_rows_;
  const ExpectedValues& values = *baseline.values;
  bool is_excused = false;
  for (std::size_t j = 0; j < values.sensors.size() && !is_excused; ++j) {
    const std::size_t column = values.sensors[j].column;
    const double far = kFarDeviations * values.unit_of(j);
    is_excused = batch.expectations.bands(row, column) > far &&
                 std::abs(readings[column] - batch.expectations.expected_at(row, column)) > far;
  }
  if (!is_excused) return;
  ++excused_rows_;
  const auto is_missing = [&](const ContextColumn& input) { return std::isnan(readings[input.column]); };
  if (std::ranges::any_of(baseline.roles.context, is_missing) ||
      (baseline.roles.mode && std::isnan(readings[*baseline.roles.mode])))
    ++blind_rows_;
}

void Findings::keep(const Case& record) {
  if (record.is_silenced) return;
  ++(record.calls_out() ? verdict_.calls : verdict_.notices);
  if (record.is_finding()) {
    ++faults_;
    verdict_.open_faults += !record.is_closed && record.last_seen.position + model_.lull_rows() >= position_ ? 1 : 0;
    has_shift_ = has_shift_ || (record.symptom != Symptom::irregular && record.size >= 2);
  } else if (record.calls_out()) {
    failed_sensors_.insert(failed_sensors_.end(), record.sensors.begin(), record.sensors.end());
  } else if (!is_season(record, model_)) {
    verdict_.is_unfamiliar = true;
  }
  closed_.push_back(record);
}

std::vector<Case> Findings::take_news() {
  std::vector<Case> news = cases_->take_news();
  for (const Case& record : news) {
    if (record.is_closed) keep(record);
  }
  return news;
}

std::optional<Event> Findings::end_event() {
  std::optional<Event> ended = tracker_.close(EventEnding::recovered);
  keep(ended);
  return ended;
}

void Findings::interrupt() {
  end_event();
  if (!cases_) return;
  cases_->interrupt();
  take_news();
}

void Findings::save(Writer& out) const {
  tracker_.save(out.child("anomalies"));
  if (cases_) cases_->save(out.child("cases"));
}

void Findings::load(const Reader& in) {
  tracker_.load(in.child("anomalies"));
  if (cases_ && in.has("cases")) cases_->load(in.child("cases"));
}

/// A series has a finding only if it has a case of a fault.
void Findings::follow_cases() {
  for (const Case& record : cases_->open_cases()) keep(record);
  for (const std::size_t column : failed_sensors_) {
    if (std::ranges::count(verdict_.unwatched, column) == 0) verdict_.unwatched.push_back(column);
  }
  verdict_.stands_out = verdict_.found || verdict_.strong_events > 0;
  if (blind_rows_ > kFewBlindRows && failed_sensors_.empty()) {
    verdict_.doubts.push_back(
        fmt::format("In {} the context was missing, so Andon cannot tell whether it explains the readings there.",
                    counted(blind_rows_, "row")));
  } else if (2 * excused_rows_ > running_rows_ && !verdict_.is_unfamiliar && failed_sensors_.empty() && faults_ == 0) {
    verdict_.doubts.emplace_back(
        "Some readings are far from their expected values, but the machine's state before these rows could explain "
        "that. Score them together with the hours before.");
  }
  verdict_.found = faults_ > 0;
  if (has_shift_) verdict_.margin = HUGE_VAL;
}

std::vector<ExplainedRow> Findings::top_rows() const {
  std::vector<ExplainedRow> rows(top_.size());
  std::ranges::transform(top_, rows.begin(), &Ranked::row);
  return rows;
}

Verdict Findings::finish(const Context& ctx) {
  keep(tracker_.close());
  inputs_.finish(verdict_, ctx);
  if (verdict_.unjudged > 0) {
    ctx.warn(fmt::format("There is nothing to judge in {}. A row without readings counts as an alarm.",
                         counted(verdict_.unjudged, "row")));
  }
  const auto judged = static_cast<double>(verdict_.rows - verdict_.unjudged);
  verdict_.expected_alarms = model_.false_alarm_rate * judged;
  const double tries = judged / model_.correlation_rows;
  const double highest =
      model_.kind == Kind::series ? margin_of(extremes_, model_, judged) : tally_.margin_of_height(tries);
  verdict_.margin = std::max(highest, tally_.margin_of_count(tries, model_.independent_rows, model_.correlation_rows));
  verdict_.found = verdict_.margin > 0;
  if (cases_) follow_cases();
  verdict_.leading = leading_shares(blame_);
  return verdict_;
}

}  // namespace andon
