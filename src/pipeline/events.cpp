#include "pipeline/events.hpp"

#include <algorithm>
#include <numeric>

namespace andon {
namespace {

constexpr std::size_t kMostShares = 5;
constexpr double kLeastShare = 0.02;
constexpr double kChance = 0.02;  // nominal: a series' calibration is cautious, so the real chance is lower

/// Whether healthy data as long as that seen so far, or as the history, would hardly give so high or long an event.
bool beyond_chance(const Event& event, const Model& model) {
  const double tries =
      std::max(model.independent_rows, static_cast<double>(event.end.position) / model.correlation_rows);
  if (event.peak_score > std::log10(tries / kChance)) return true;
  // The lengths of chance alarms are about exponential, with a mean below the scores' correlation time.
  const double chance_events = std::max(1.0, tries * model.false_alarm_rate);
  const double usual_length = std::max(2.0, model.correlation_rows / 2);
  return static_cast<double>(event.alarms) > usual_length * std::log(chance_events / kChance);
}

}  // namespace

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

EventTracker::EventTracker(const Model& model)
    : model_(model),
      lull_rows_(static_cast<std::size_t>(std::clamp(model.correlation_rows, 10.0, 100.0))),
      blame_(model.schema.columns.size()) {}

std::optional<Event> EventTracker::add(const Moment& moment, float score, bool alarm, std::span<const float> shares) {
  std::optional<Event> ended;
  if (open_ && (moment.position - open_->end.position > lull_rows_ || model_.is_pause(last_time_, moment.time))) {
    ended = close();
  }
  last_time_ = moment.time;
  if (!alarm || std::isnan(score)) return ended;

  if (!open_) open_ = Event{.start = moment};
  open_->end = moment;
  ++open_->alarms;
  if (score > open_->peak_score) {
    open_->peak = moment;
    open_->peak_score = score;
  }
  for (std::size_t column = 0; column < shares.size(); ++column) blame_[column] += score * shares[column];
  return ended;
}

std::optional<Event> EventTracker::so_far() const {
  std::optional<Event> event = open_;
  if (!event) return event;
  event->leading = leading_shares(blame_);
  event->beyond_chance = beyond_chance(*event, model_);
  return event;
}

std::optional<Event> EventTracker::close() {
  std::optional<Event> event = so_far();
  open_.reset();
  std::ranges::fill(blame_, 0);
  return event;
}

void EventTracker::save(Writer out) const {
  if (!open_) return;
  std::vector<double> times{last_time_};
  std::vector<std::uint64_t> rows;
  for (const Moment& moment : {open_->start, open_->end, open_->peak}) {
    times.push_back(moment.time);
    rows.insert(rows.end(), {moment.position, moment.row_number});
  }
  out.array("times", times);
  out.array("rows", rows);
  out.number("peak_score", open_->peak_score);
  out.count("alarms", open_->alarms);
  out.array("blame", blame_);
}

void EventTracker::load(const Reader& in) {
  close();
  if (!in.has("alarms")) return;
  const auto times = in.array<double>("times", 4);
  const auto rows = in.array<std::uint64_t>("rows", 6);
  const auto moment = [&](std::size_t i) { return Moment{rows[2 * i], rows[2 * i + 1], times[i + 1]}; };
  last_time_ = times[0];
  blame_ = in.array<double>("blame", blame_.size());
  open_ = Event{moment(0), moment(1), moment(2), static_cast<float>(in.number("peak_score")), in.count("alarms")};
}

}  // namespace andon
