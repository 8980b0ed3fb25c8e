#include "data/live/sequencer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace andon::data {
namespace {

constexpr std::size_t kRecentRows = 1024;
constexpr std::size_t kMostWaiting = 20'000;
constexpr std::size_t kSetBackTimes = 10;

/// FNV-1a over words. It is stored, and so cannot be std::hash.
std::uint64_t hash_of(const LiveRow& row) {
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&](std::uint64_t word) { hash = std::rotl((hash ^ word) * 0x100000001B3, 29); };
  add(std::bit_cast<std::uint64_t>(row.time));
  add(row.tag.value_or(SIZE_MAX));
  for (const char c : row.id) add(static_cast<unsigned char>(c));
  for (const double value : row.values) add(std::bit_cast<std::uint64_t>(value));
  return hash;
}

void save_row(const LiveRow& row, Writer out) {
  out.count("number", row.number);
  out.number("time", row.time);
  out.text("id", row.id);
  if (row.tag) out.count("tag", *row.tag);
  out.array("values", row.values);
}

LiveRow load_row(const Reader& in, std::size_t columns) {
  LiveRow row{in.count("number"), in.number("time"), in.text("id")};
  if (in.has("tag")) row.tag = in.count("tag", columns - 1);
  row.values = in.array<double>("values", row.tag ? 1 : columns);
  return row;
}

}  // namespace

bool Sequencer::is_repeat(const LiveRow& row) {
  if (std::isnan(row.time) && row.id.empty()) return false;  // equal readings alone may well be new
  const std::uint64_t hash = hash_of(row);
  if (!(row.time > newest_) && std::ranges::find(recent_, hash) != recent_.end()) return true;
  if (recent_.size() < kRecentRows) recent_.emplace_back();
  recent_[next_recent_] = hash;
  next_recent_ = (next_recent_ + 1) % kRecentRows;
  if (row.time > newest_) newest_ = row.time;
  return false;
}

void Sequencer::add(LiveRow row, std::deque<LiveRow>& out) {
  if (expects_old_ && row.time < released_) {  // they would crowd the newest out of the ring
    ++counts_.late;
    return;
  }
  if (is_repeat(row)) {
    ++counts_.repeated;
    return;
  }
  if (!ordered_ || std::isnan(row.time)) return out.push_back(std::move(row));
  if (row.tag && row.time >= released_ - slack_) row.time = std::max(row.time, released_);
  if (row.time < released_) return add_late(std::move(row), out);
  behind_.clear();
  expects_old_ &= row.time == released_;
  if (lateness_ == 0 && waiting_.empty()) {
    released_ = row.time;
    return out.push_back(std::move(row));
  }
  waiting_.emplace(row.time, std::move(row));
  while (!waiting_.empty() && (waiting_.begin()->first <= newest_ - lateness_ || waiting_.size() > kMostWaiting))
    release_first(out);
}

void Sequencer::add_late(LiveRow row, std::deque<LiveRow>& out) {
  ++counts_.late;
  if (!behind_.empty() && (row.time < behind_.back().time || behind_.size() >= kMostWaiting)) behind_.clear();
  behind_.push_back(std::move(row));
  std::size_t times = 1;
  for (std::size_t i = 1; i < behind_.size(); ++i) times += behind_[i].time > behind_[i - 1].time ? 1 : 0;
  if (times < kSetBackTimes) return;

  flush(out);
  ++counts_.clock_changes;
  counts_.late -= behind_.size();
  newest_ = released_ = behind_.back().time;
  std::ranges::move(std::exchange(behind_, {}), std::back_inserter(out));
}

void Sequencer::release_first(std::deque<LiveRow>& out) {
  released_ = waiting_.begin()->first;
  out.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
}

void Sequencer::flush(std::deque<LiveRow>& out) {
  while (!waiting_.empty()) release_first(out);
}

void Sequencer::save(Writer out) const {
  out.array("counts", std::array<std::uint64_t, 3>{counts_.late, counts_.repeated, counts_.clock_changes});
  out.array("recent", recent_);
  out.count("next_recent", next_recent_);
  out.array("times", std::array{newest_, released_});
  for (const auto& [time, row] : waiting_) save_row(row, out.append("waiting"));
  for (const LiveRow& row : behind_) save_row(row, out.append("behind"));
}

void Sequencer::load(const Reader& in, std::size_t columns) {
  const auto counts = in.array<std::uint64_t>("counts", 3);
  counts_ = {counts[0], counts[1], counts[2]};
  recent_ = in.array<std::uint64_t>("recent");
  next_recent_ = in.count("next_recent", std::min(recent_.size(), kRecentRows - 1));
  const auto times = in.array<double>("times", 2);
  newest_ = times[0];
  released_ = times[1];
  for (const Reader& row : in.list("waiting")) waiting_.emplace(row.number("time"), load_row(row, columns));
  for (const Reader& row : in.list("behind")) behind_.push_back(load_row(row, columns));
}

}  // namespace andon::data
