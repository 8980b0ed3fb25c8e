#include "engine/events.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "baseline/baseline.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostShares = 5;
constexpr double kLeastShare = 0.02;
constexpr double kChance = 0.02;  // nominal: a series' calibration is cautious, so the real chance is lower

// A short history shows too few runs of alarms, so a long watch would often meet a longer one.
constexpr double kLeastRowsForLength = 5000;
// A watch outlives its history, so the bar for a peak is set for this many times as many rows.
constexpr double kHistoriesForPeak = 2;

double margin_of_peak(const Event& event, const DetectorModel& model, double rows) {
  return event.peak_score - std::log10(std::max(1.0, rows / model.correlation_rows) / kChance);
}

/// The lengths of chance alarms are about exponential, with a mean below the scores' correlation time.
double margin_of_length(const Event& event, const DetectorModel& model, double rows) {
  const double chance_events = std::max(1.0, rows / model.correlation_rows * model.false_alarm_rate);
  const double usual_length = std::max(2.0, model.correlation_rows / 2);
  return static_cast<double>(event.alarms) / usual_length / std::numbers::ln10 - std::log10(chance_events / kChance);
}

/// The bar is set by the model alone, so it is the same at any age of a watch.
bool beyond_chance(const Event& event, const DetectorModel& model) {
  const double history = model.independent_rows * model.correlation_rows;
  return margin_of_peak(event, model, kHistoriesForPeak * history) > 0 ||
         margin_of_length(event, model, std::max(history, kLeastRowsForLength)) > 0;
}

}  // namespace

double margin_of(const Event& event, const DetectorModel& model, double rows) {
  return std::max(margin_of_peak(event, model, rows), margin_of_length(event, model, rows));
}

bool merits_case(const Event& event, const DetectorModel& model) {
  const Baseline& baseline = *model.baseline;
  return beyond_chance(event, model) &&
         margin_of(event, model, kChance * baseline.rows_a_year / baseline.false_cases) > 0;
}

/// A score grows with about the square of a deviation.
double case_size_of(const Event& event, const DetectorModel& model) {
  const double history = model.independent_rows * model.correlation_rows;
  return std::sqrt(event.peak_score / (event.peak_score - margin_of_peak(event, model, kHistoriesForPeak * history)));
}

std::vector<Share> leading_shares(std::span<const double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Share> shares;
  for (std::size_t column = 0; column < weights.size(); ++column) {
    if (weights[column] > 0) shares.push_back({column, weights[column] / total});
  }
  std::ranges::stable_sort(shares, std::greater{}, &Share::share);
  while (shares.size() > kMostShares || (shares.size() > 1 && shares.back().share < kLeastShare)) shares.pop_back();
  shares.shrink_to_fit();
  return shares;
}

void EventTracker::Stretch::add(const Moment& moment, float score, std::span<const float> shares,
                                std::span<const double> readings) {
  event.end = moment;
  ++event.alarms;
  if (score > event.peak_score) {
    event.peak = moment;
    event.peak_score = score;
    at_peak.assign(readings.begin(), readings.end());
  }
  for (std::size_t column = 0; column < shares.size(); ++column) blame[column] += score * shares[column];
}

std::size_t EventTracker::Stretch::leading_column() const {
  return static_cast<std::size_t>(std::ranges::max_element(blame) - blame.begin());
}

EventTracker::EventTracker(const DetectorModel& model) : model_(model), lull_rows_(model.lull_rows()), levels_(model) {}

EventTracker::Sensor EventTracker::leading_sensor(std::span<const double> readings) const {
  if (readings.empty() || open_->at_peak.empty() || !beyond_chance(open_->event, model_)) return Sensor::back;
  const std::size_t column = open_->leading_column();
  if (std::isnan(readings[column])) return Sensor::unread;
  return levels_.is_off(column, readings[column], open_->at_peak[column]) ? Sensor::off : Sensor::back;
}

std::optional<Event> EventTracker::add(const Moment& moment, float score, bool alarm, std::span<const float> shares,
                                       std::span<const double> readings) {
  std::optional<Event> ended;
  if (open_ && normal_rows_ >= lull_rows_) ended = close(gap_ ? EventEnding::during_gap : EventEnding::recovered);
  if (std::isnan(score) || model_.is_pause(last_time_, moment.time)) note_gap();
  last_time_ = moment.time;
  if (std::isnan(score)) return ended;
  if (!alarm) {
    add_quiet_row(moment, readings);
  } else if (std::optional<Event> overtaken = add_alarm(moment, score, shares, readings)) {
    return overtaken;
  }
  return ended;
}

void EventTracker::note_gap() {
  gap_ = true;
  normal_rows_ = 0;
  if (quiet_rows_ < lull_rows_) quiet_rows_ = 0;
}

std::optional<Event> EventTracker::add_alarm(const Moment& moment, float score, std::span<const float> shares,
                                             std::span<const double> readings) {
  if (!open_ || (!later_ && quiet_rows_ >= lull_rows_))
    (open_ ? later_ : open_) = Stretch{{.start = moment}, std::vector<double>(model_.schema.columns.size())};
  (later_ ? later_ : open_)->add(moment, score, shares, readings);
  quiet_rows_ = normal_rows_ = 0;
  gap_ = false;
  if (!later_ || !beyond_chance(later_->event, model_)) return std::nullopt;
  if (!is_another_fault(readings)) {
    join_later();
    return std::nullopt;
  }
  std::optional<Stretch> next = std::exchange(later_, std::nullopt);
  std::optional<Event> overtaken = close(EventEnding::overtaken);
  open_ = std::move(next);
  return overtaken;
}

bool EventTracker::is_another_fault(std::span<const double> readings) const {
  if (leading_sensor(readings) == Sensor::back) return false;  // the later alarms are its jump back
  const std::size_t column = open_->leading_column();
  return later_->leading_column() != column || levels_.is_worse(column, readings[column], open_->at_peak[column]);
}

void EventTracker::add_quiet_row(const Moment& moment, std::span<const double> readings) {
  if (!open_) return levels_.learn(readings);
  if (++quiet_rows_ >= lull_rows_) join_later();
  switch (leading_sensor(readings)) {
    case Sensor::back:
      ++normal_rows_;
      break;
    case Sensor::off:
      (later_ ? later_ : open_)->event.end = moment;
      normal_rows_ = 0;
      gap_ = false;
      break;
    case Sensor::unread:  // a sensor with frequent gaps must still be able to come back
      gap_ = gap_ || normal_rows_ == 0;
      break;
  }
}

void EventTracker::join_later() {
  if (!later_) return;
  Event& event = open_->event;
  event.end = later_->event.end;
  event.alarms += later_->event.alarms;
  if (later_->event.peak_score > event.peak_score) {
    event.peak = later_->event.peak;
    event.peak_score = later_->event.peak_score;
  }
  // Their blame is dropped, or over time chance alarms would make another sensor the leading one.
  later_.reset();
}

std::optional<Event> EventTracker::so_far() const {
  if (!open_) return std::nullopt;
  Event event = open_->event;
  event.leading = leading_shares(open_->blame);
  event.beyond_chance = beyond_chance(event, model_);
  event.ending = EventEnding::open;
  return event;
}

std::optional<Event> EventTracker::close(EventEnding ending) {
  if (ending == EventEnding::open && normal_rows_ >= lull_rows_)
    ending = gap_ ? EventEnding::during_gap : EventEnding::recovered;
  join_later();
  std::optional<Event> event = so_far();
  if (event) event->ending = ending;
  open_.reset();
  return event;
}

void EventTracker::Stretch::save(Writer& out, double last_time) const {
  std::vector<std::uint64_t> rows;
  for (const Moment& moment : {event.start, event.end, event.peak})
    rows.insert(rows.end(), {moment.position, moment.row_number});
  out.array("times", std::vector<double>{last_time, event.start.time, event.end.time, event.peak.time});
  out.array("rows", rows);
  out.number("peak_score", event.peak_score);
  out.count("alarms", event.alarms);
  out.array("blame", blame);
  if (!at_peak.empty()) out.array("at_peak", at_peak);
}

std::optional<EventTracker::Stretch> EventTracker::Stretch::load(const Reader& in, std::size_t columns) {
  if (!in.has("alarms")) return std::nullopt;
  const auto times = in.array<double>("times", 4);
  const auto rows = in.array<std::uint64_t>("rows", 6);
  const auto moment = [&](std::size_t i) { return Moment{rows[2 * i], rows[2 * i + 1], times[i + 1]}; };
  return Stretch{{moment(0), moment(1), moment(2), static_cast<float>(in.number("peak_score")), in.count("alarms")},
                 in.array<double>("blame", columns),
                 in.has("at_peak") ? in.array<double>("at_peak", columns) : std::vector<double>()};
}

void EventTracker::save(Writer out) const {
  levels_.save(out);
  if (!open_) return;
  open_->save(out, last_time_);
  out.array("lull", std::vector<std::uint64_t>{quiet_rows_, normal_rows_, gap_ ? 1U : 0U});
  if (!later_) return;
  Writer later = out.child("later");
  later_->save(later, last_time_);
}

void EventTracker::load(const Reader& in) {
  const std::size_t columns = model_.schema.columns.size();
  levels_.load(in);
  open_ = Stretch::load(in, columns);
  later_ = open_ && in.has("later") ? Stretch::load(in.child("later"), columns) : std::nullopt;
  if (!open_) return;
  last_time_ = in.array<double>("times", 4)[0];
  const auto lull = in.has("lull") ? in.array<std::uint64_t>("lull", 3) : std::vector<std::uint64_t>(3);
  quiet_rows_ = lull[0];
  normal_rows_ = lull[1];
  gap_ = lull[2] == 1;
}

}  // namespace andon
