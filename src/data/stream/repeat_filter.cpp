#include "data/stream/repeat_filter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "data/stream/sequencer.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kRecentRows = 1024;
constexpr std::size_t kRunRows = 16;
constexpr std::size_t kMostHeldValues = 4'000'000;
constexpr std::size_t kFastRows = 100;  // in a second: such a file is being written out, and not logged
constexpr double kRewriteSeconds = 30;  // for which a file that starts as the last one did may pause

/// FNV-1a over words. It is stored, and so cannot be std::hash.
struct WordHash {
  void add(std::uint64_t word) { value = std::rotl((value ^ word) * 0x100000001B3, 29); }
  std::uint64_t value = 0xCBF29CE484222325;
};

}  // namespace

/// Equal readings alone may well be new, so a row without a time or an id is known by the rows that lead up to it.
std::uint64_t RepeatFilter::key_of(const StreamRow& row) {
  WordHash hash;
  hash.add(std::bit_cast<std::uint64_t>(row.time));
  hash.add(row.tag.value_or(SIZE_MAX));
  for (const char c : row.id) hash.add(static_cast<unsigned char>(c));
  for (const double value : row.values) hash.add(std::bit_cast<std::uint64_t>(value));
  if (!is_anonymous(row)) return hash.value;
  if (run_.empty() || run_.back() != hash.value) run_.push_back(hash.value);
  if (run_.size() > kRunRows) run_.erase(run_.begin());
  WordHash of_run;
  for (const std::uint64_t word : run_) of_run.add(word);
  return of_run.value;
}

void RepeatFilter::remember(std::uint64_t key) {
  if (recent_.size() < kRecentRows) {
    recent_.emplace_back();
  } else if (--counts_[recent_[next_recent_]] == 0) {
    counts_.erase(recent_[next_recent_]);
  }
  ++counts_[recent_[next_recent_] = key];
  next_recent_ = (next_recent_ + 1) % kRecentRows;
}

void RepeatFilter::pass(StreamRow row, std::uint64_t key, std::deque<StreamRow>& out) {
  if (!is_anonymous(row) && counts_.contains(key)) {
    ++repeated;
    return;
  }
  remember(key);
  if (row.time > newest_) newest_ = row.time;
  out.push_back(std::move(row));
}

void RepeatFilter::start_file(std::deque<StreamRow>& out) {
  flush(out);
  run_.clear();
  if (first_key_ != 0) earlier_first_key_ = std::exchange(first_key_, 0);
  seeking_ = !recent_.empty();
  found_old_ = false;
}

void RepeatFilter::add(StreamRow row, std::deque<StreamRow>& out) {
  const std::uint64_t key = key_of(row);
  const bool is_first = first_key_ == 0;
  if (is_first) first_key_ = key;
  if (seeking_ && !is_first && key == earlier_first_key_ && key != first_key_) {  // the new rows stand at the top
    flush(out);
    seeking_ = true;
  }
  if (seeking_ && counts_.contains(key)) {
    repeated += 1 + std::exchange(held_, {}).size();
    found_old_ = true;
    return;
  }
  if (seeking_ && (found_old_ || row.time > newest_)) flush(out);
  if (!seeking_) return pass(std::move(row), key, out);

  const std::size_t most = kMostHeldValues / (row.values.size() + 16);
  held_.emplace_back(key, std::move(row));
  ++newly_held_;
  if (held_.size() <= most) return;
  if (first_key_ != earlier_first_key_) return flush(out);
  held_.pop_front();
  ++repeated;
}

void RepeatFilter::rest(double now, std::deque<StreamRow>& out) {
  if (held_.empty() || std::isnan(looked_at_) || newly_held_ >= kFastRows) {
    looked_at_ = now;
    newly_held_ = 0;
  } else if (now - looked_at_ >= (first_key_ == earlier_first_key_ ? kRewriteSeconds : 1)) {
    flush(out);
  }
}

void RepeatFilter::flush(std::deque<StreamRow>& out) {
  if (held_.empty() && first_key_ == 0) return;
  seeking_ = false;
  if (!held_.empty() && held_.back().second.time < newest_) newest_ = -HUGE_VAL;  // the clock was set back
  for (auto& [key, row] : std::exchange(held_, {})) pass(std::move(row), key, out);
}

void RepeatFilter::save(Writer& out) const {
  out.array("recent", recent_);
  out.count("next_recent", next_recent_);
  out.array("run", run_);
  out.array("newest", std::array{newest_});
  out.array("file",
            std::array<std::uint64_t, 4>{first_key_, earlier_first_key_, seeking_ ? 1U : 0U, found_old_ ? 1U : 0U});
  for (const auto& [key, row] : held_) {
    Writer saved = out.append("held");
    saved.array("key", std::array{key});
    save_row(row, saved);
  }
}

void RepeatFilter::load(const Reader& in, std::size_t columns) {
  recent_ = in.array<std::uint64_t>("recent");
  Reader::require(recent_.size() <= kRecentRows, "recent");
  next_recent_ = in.count("next_recent", std::min(recent_.size(), kRecentRows - 1));
  for (const std::uint64_t key : recent_) ++counts_[key];
  newest_ = in.has("newest") ? in.array<double>("newest", 1)[0] : in.array<double>("times", 2)[0];
  if (!in.has("file")) return;
  run_ = in.array<std::uint64_t>("run");
  const auto file = in.array<std::uint64_t>("file", 4);
  first_key_ = file[0];
  earlier_first_key_ = file[1];
  seeking_ = file[2] != 0;
  found_old_ = file[3] != 0;
  for (const Reader& saved : in.list("held"))
    held_.emplace_back(saved.array<std::uint64_t>("key", 1)[0], load_row(saved, columns));
}

}  // namespace andon::data
