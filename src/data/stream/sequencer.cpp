#include "data/stream/sequencer.hpp"

#include <algorithm>
#include <array>

#include "data/columns/time_order.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostWaiting = 20'000;
constexpr std::size_t kSetBackTimes = 3;

}  // namespace

void save_row(const StreamRow& row, Writer out) {
  out.count("number", row.number);
  if (!std::isnan(row.time)) out.number("time", row.time);
  out.text("id", row.id);
  if (row.tag) out.count("tag", *row.tag);
  out.array("values", row.values);
}

StreamRow load_row(const Reader& in, std::size_t columns) {
  StreamRow row{in.count("number"), in.has("time") ? in.number("time") : NAN, in.text("id")};
  if (in.has("tag")) row.tag = in.count("tag", columns - 1);
  row.values = in.array<double>("values", row.tag ? 1 : columns);
  return row;
}

void Sequencer::add(StreamRow row, bool holds, std::deque<StreamRow>& out) {
  if (std::isnan(row.time)) return out.push_back(std::move(row));
  const auto own = row.tag ? released_by_tag_.find(*row.tag) : released_by_tag_.end();
  const double before = !row.tag ? newest_ : own != released_by_tag_.end() ? own->second : NAN;
  if (is_early_midnight(before, row.time)) row.time += kSecondsPerDay;
  newest_ = std::max(newest_, row.time);
  if (row.tag && row.time >= released_ - slack_) row.time = std::max(row.time, released_);
  if (holds && row.time < released_ && !(row.time < before)) {
    released_by_tag_[row.tag.value_or(0)] = std::exchange(row.time, released_);
    return out.push_back(std::move(row));
  }
  if (row.time < released_) return add_late(std::move(row), out);
  drop_late();
  if (lateness_ == 0 && waiting_.empty()) return release(std::move(row), out);
  waiting_.emplace(row.time, std::move(row));
  while (!waiting_.empty() && (waiting_.begin()->first <= newest_ - lateness_ || waiting_.size() > kMostWaiting))
    release(std::move(waiting_.extract(waiting_.begin()).mapped()), out);
}

void Sequencer::add_late(StreamRow row, std::deque<StreamRow>& out) {
  // A tag that only lags behind the others, as in a file that is sorted by tag, says nothing of the clock.
  if (const auto own = row.tag ? released_by_tag_.find(*row.tag) : released_by_tag_.end();
      row.tag && (own == released_by_tag_.end() || row.time >= own->second)) {
    ++late;
    return;
  }
  if (!behind_.empty() && (row.time < behind_.back().time - (row.tag ? slack_ : 0) || behind_.size() >= kMostWaiting))
    drop_late();
  behind_.push_back(std::move(row));
  std::size_t times = 1;
  for (std::size_t i = 1; i < behind_.size(); ++i) times += behind_[i].time > behind_[i - 1].time ? 1 : 0;
  if (times < kSetBackTimes && !is_clock_change(newest_, behind_.front().time)) return;
  flush(out);
  ++clock_changes;
  for (StreamRow& kept : std::exchange(behind_, {})) release(std::move(kept), out);
  newest_ = released_;
}

void Sequencer::release(StreamRow row, std::deque<StreamRow>& out) {
  released_ = row.time;
  if (row.tag) released_by_tag_[*row.tag] = row.time;
  out.push_back(std::move(row));
}

void Sequencer::flush(std::deque<StreamRow>& out) {
  while (!waiting_.empty()) release(std::move(waiting_.extract(waiting_.begin()).mapped()), out);
}

void Sequencer::save(Writer& out) const {
  out.array("times", std::array{newest_, released_});
  std::vector<double> by_tag(released_by_tag_.empty() ? 0 : released_by_tag_.rbegin()->first + 1, NAN);
  for (const auto& [tag, time] : released_by_tag_) by_tag[tag] = time;
  out.array("released_by_tag", by_tag);
  for (const auto& [time, row] : waiting_) save_row(row, out.append("waiting"));
  for (const StreamRow& row : behind_) save_row(row, out.append("behind"));
}

void Sequencer::load(const Reader& in, std::size_t columns) {
  const auto times = in.array<double>("times", 2);
  newest_ = times[0];
  released_ = times[1];
  const std::vector<double> by_tag =
      in.has("released_by_tag") ? in.array<double>("released_by_tag") : std::vector(columns, released_);
  for (std::size_t tag = 0; tag < by_tag.size(); ++tag) {
    if (std::isfinite(by_tag[tag])) released_by_tag_[tag] = by_tag[tag];
  }
  for (const Reader& row : in.list("waiting")) waiting_.emplace(row.number("time"), load_row(row, columns));
  for (const Reader& row : in.list("behind")) behind_.push_back(load_row(row, columns));
}

}  // namespace andon::data
